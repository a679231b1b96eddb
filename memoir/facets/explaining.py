"""A search score in words, as `memoir recall --explain` prints it."""

from memoir.recall.ranking import ARCHIVE_SHARE, WEIGHT_SHARE, Scored


def explanation(scored: Scored) -> str:
    parts = [f"{name} {score:.2f}" for name, score in scored.parts.items()]
    parts += [f"link from {id} {score:.2f}" for id, score in scored.links.items()]
    if not parts:
        return f"no query: importance {scored.entry.imp}, weight {scored.weight:.2f}"
    factors = f"(1 + {WEIGHT_SHARE} × weight {scored.weight:.2f})"
    if scored.entry.archived:
        factors += f" × archived {ARCHIVE_SHARE}"
    return f"score {scored.score:.2f} = ({' + '.join(parts)}) × {factors}"
