"""Search by meaning: embeddings fused with the words' score, and the best few reranked by a cross-encoder.

What it needs comes with the extra `semantic`, so that is imported where it is used.
"""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from memoir.errors import ModelError
from memoir.recall.ranking import Match, Scope, clipped, match
from memoir.store.index import Index, read_index
from memoir.store.index_tables import passage_of
from memoir.store.layout import Layout
from memoir.text.words import language_of, runs, script_of

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MEANING_SHARE = 0.7  # of the cosine; the words get the rest, as a part of the best match's score
NEAR_ENOUGH = 0.2  # the cosine that an entry needs if it shares no word with the query
RERANKED = 12
RERANKER_SHARE = 0.06  # for each step of its logit above the lowest
_LOWEST_LOGIT = -12.0
_CANDIDATES = 40
_QUERY_CHARS = 600


def download(values: Mapping[str, Any]) -> None:
    """Fetch the models that these settings name, and make sure that they run."""
    embedder, reranker = _names(values)
    with _needing_extra():
        from memoir.recall.semantic.models import fetch, load

        fetch(embedder)
        load(embedder).embed(["A test."])
        if reranker:
            fetch(reranker)
            load(reranker).judge("A test?", ["A test."])


def require_models(values: Mapping[str, Any]) -> None:
    """Raises if a model that these settings name is missing or does not load."""
    with _needing_extra():
        from memoir.recall.semantic.models import load

        for name in filter(None, _names(values)):
            load(name)


def match_meaning(
    layout: Layout, values: Mapping[str, Any], query: str, limit: int, scope: Scope
) -> list[Match] | None:
    """None if the search must go by words alone. A model that is missing or broken is named in a warning."""
    embedder, reranker = _names(values)
    sentence = clipped(query, _QUERY_CHARS)
    if not _may_be_english(sentence):
        if embedder == EMBEDDER:
            return None
        reranker = "" if reranker == RERANKER else reranker
    try:
        with _needing_extra():
            from memoir.recall.semantic.models import load

            judge = load(reranker).judge if reranker else None
            matches = _fused(layout, embedder, query, limit + _CANDIDATES, scope)
        if judge and (best := matches[:RERANKED]):
            for (_, parts), logit in zip(best, judge(sentence, [passage_of(m.entry) for m in best]), strict=True):
                parts["(reranker)"] = RERANKER_SHARE * max(0.0, logit - _LOWEST_LOGIT)
    except ModelError as error:
        warnings.warn(f"searching by words only, because {error}", stacklevel=6)
        return None
    return matches


def nearness(settings: Mapping[str, Any], query: str, texts: list[str]) -> list[float] | None:
    """The cosine of each text with the query. None if `semantic` is off, or the model cannot judge this query."""
    embedder, sentence = _names(settings)[0], clipped(query, _QUERY_CHARS)
    if not settings["semantic"] or (embedder == EMBEDDER and not _may_be_english(sentence)):
        return None
    try:
        with _needing_extra():
            from memoir.recall.semantic.models import load

            model = load(embedder)
            wanted = model.embed([sentence])[0]
            # One at a time: passages differ too much in length to be padded to the longest.
            return [float(model.embed([text])[0] @ wanted) for text in texts]
    except ModelError as error:
        warnings.warn(f"searching by words only, because {error}", stacklevel=2)
        return None


def _may_be_english(query: str) -> bool:
    """The default models know English only, and would spoil the order in any other language."""
    return script_of(query) == "LATIN" and language_of(runs(query)) in (None, "en")


def _fused(layout: Layout, embedder: str, query: str, count: int, scope: Scope) -> list[Match]:
    """The best first. The models run between two uses of the index, so that no writer waits for them."""
    from memoir.recall.semantic.models import load
    from memoir.recall.semantic.vectors import Vectors

    vectors = Vectors(layout, load(embedder))

    def read(index: Index) -> tuple[list[Match], dict[str, str], set[str], dict[str, str]]:
        only, rows = scope(index), index.passages()
        missing = {key: digest for key, _, digest in rows if digest not in vectors}
        new = {missing[key]: passage_of(entry) for key, entry in index.by_keys(missing).items()}
        searched = {id: digest for key, id, digest in rows if only is None or key in only}
        return match(index, query, count, only), searched, {digest for _, _, digest in rows}, new

    by_words, searched, digests, new = read_index(layout, read)
    vectors.update(digests, new)
    if not searched:
        return []
    similarities = vectors.similarities(list(searched.values()), clipped(query, _QUERY_CHARS))
    cosines = dict(zip(searched, similarities.tolist(), strict=True))
    near = [id for id in sorted(cosines, key=cosines.__getitem__)[-count:] if cosines[id] >= NEAR_ENOUGH]

    matches = {id: Match(entry, {}) for id, entry in read_index(layout, lambda index: index.by_ids(near)).items()}
    top = max((sum(parts.values()) for _, parts in by_words), default=1.0)
    for entry, parts in by_words:
        matches[entry.id] = Match(entry, {word: (1 - MEANING_SHARE) * score / top for word, score in parts.items()})
    for id, (_, parts) in matches.items():
        parts["(meaning)"] = MEANING_SHARE * max(0.0, cosines[id])
    return sorted(matches.values(), key=lambda found: (-sum(found.parts.values()), found.entry.id))


def _names(values: Mapping[str, Any]) -> tuple[str, str]:
    reranker = values["semanticReranker"] or RERANKER
    return values["semanticModel"] or EMBEDDER, "" if reranker.lower() == "none" else reranker


@contextmanager
def _needing_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        remedy = "install memoir with its extra `semantic`: in a clone, `uv tool install '.[semantic]'`"
        raise ModelError(f"search by meaning needs {error.name or error}; {remedy}") from error
