"""Server-sent events: each open page is told when something that it shows has changed."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from memoir.api.doors import report_fault
from memoir.api.memoir import Memoir


class Live:
    """One watcher for all streams. Changes that come faster than a stream is read are told as one."""

    def __init__(self, memory: Memoir) -> None:
        self._memory = memory
        self._stopped = threading.Event()
        self._streams: set[asyncio.Event] = set()

    def start(self) -> None:
        changes = self._memory.files.watch(self._stopped, everything=True)
        threading.Thread(target=self._relay, args=(changes, asyncio.get_running_loop()), daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._tell()

    async def stream(self, request: Request) -> Response:
        return StreamingResponse(self._events(), headers={"Cache-Control": "no-store"}, media_type="text/event-stream")

    async def _events(self) -> AsyncIterator[str]:
        changed = asyncio.Event()
        self._streams.add(changed)
        try:
            yield "retry: 1000\n\n"
            while not self._stopped.is_set():
                await changed.wait()
                changed.clear()
                if not self._stopped.is_set():
                    yield "event: change\ndata: {}\n\n"
        finally:
            self._streams.discard(changed)

    def _tell(self) -> None:
        for changed in self._streams:
            changed.set()

    def _relay(self, changes: Iterator[set[str]], loop: asyncio.AbstractEventLoop) -> None:
        try:
            for _ in changes:
                with suppress(RuntimeError):  # the loop has just closed
                    loop.call_soon_threadsafe(self._tell)
        except Exception as error:
            report_fault(self._memory.path, "page", f"the page no longer sees changes at once: {error}")
