"""How links fade."""

from collections.abc import Callable

from memoir.book.model import Link
from memoir.text.times import DAY, start_of

HALF_LIFE = 30 * DAY
FAINTEST = 0.05


def strength(link: Link, now: float) -> float:
    """What is left of the link, or 0 once it is too faint to count. One without a date does not fade."""
    age = max(0.0, now - (start_of(link.at) or now))
    left: float = link.strength * 0.5 ** (age // DAY * DAY / HALF_LIFE)
    return left if left >= FAINTEST else 0.0


def pruned(links: tuple[Link, ...], source: str, exists: Callable[[str], bool], now: float) -> tuple[Link, ...]:
    """The newest link to each target, without faded, dangling and self-links."""
    alive = (link for link in links if link.target != source and strength(link, now) and exists(link.target))
    return tuple({link.target: link for link in alive}.values())
