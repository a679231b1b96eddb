"""One search by memoir and by its peers, in a new process (cold) and in a running one (warm)."""

import time
from functools import partial

from books import in_use, questions, write_book
from helpers import MEMOIR
from peers import MEM0, SERVER_MEMORY, Mem0, ServerMemory, embedder, mcp_tool
from processes import Sample, in_turn, timed

from memoir import Memoir

QUESTIONS = 101


def measure():
    with embedder() as url:
        for size in (100, 1000, 10_000):
            book, server, mem0 = in_use(write_book(59, size - 60)), ServerMemory(size), Mem0(size, url)
            got = asked(7, {"memoir": partial(cold, book), "server": server.cold}) | asked(1, {"mem0": mem0.cold})
            ours, *theirs = (got[name].ms for name in ("memoir", "server", "mem0"))
            value = f"{ours:.0f} ms; server-memory {theirs[0]:,.0f}, mem0 {theirs[1]:,.0f}"
            yield f"`memoir recall`, cold, {size:,} entries", value, "faster than both", ours < min(theirs)

        served = mcp_tool([MEMOIR, "--dir", book, "mcp"], "memoir_recall")
        with server.warm() as in_server, mem0.warm() as in_mem0, served as over_mcp:
            cases = {"memoir": partial(warm, Memoir(book)), "server": in_server, "mcp": over_mcp}
            got = asked(QUESTIONS - 1, cases) | asked(7, {"mem0": in_mem0})
    ours, theirs = got["memoir"].ms, got["server"].ms
    value = f"{ours / theirs:.2f} ({ours:.1f} ms; server-memory {theirs:.1f}, mem0 {got['mem0'].ms:.0f})"
    yield "`Memoir.recall`, warm, 10,000 entries", value, "≤ 0.1× server-memory's", ours <= 0.1 * theirs
    ours = got["mcp"].ms
    yield "… through `memoir mcp`", f"{ours / theirs:.2f} ({ours:.1f} ms)", "≤ 0.33×", ours <= 0.33 * theirs
    yield "Peers", f"server-memory {SERVER_MEMORY}, mem0ai {MEM0}", "", None


def asked(rounds, searches):
    queries = questions(QUESTIONS)
    return in_turn(rounds, {name: lambda n, search=search: search(queries[n]) for name, search in searches.items()})


def cold(book, query):
    sample = timed([MEMOIR, "recall", query, "--dir", book])
    assert sample.output
    return sample


def warm(memory, query):
    started = time.perf_counter()
    assert memory.recall(query)
    return Sample(1000 * (time.perf_counter() - started))
