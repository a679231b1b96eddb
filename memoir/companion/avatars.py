"""Each shell's face: its own picture, else the shared one, else one that memoir draws."""

import io
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageDraw, ImageOps, ImageSequence

from memoir.companion.shells import WORK, checked_shell
from memoir.errors import InvalidInput
from memoir.store.files import read_bytes, replace, storage_errors
from memoir.store.layout import Layout
from memoir.store.settings import Settings, require_enabled
from memoir.text.plain_data import fields_of

SHARED = "shared"
MAX_STORED_BYTES = 512 * 1024
MAX_UPLOAD_BYTES = 20 * 2**20
MAX_PIXELS = 100_000_000  # over all frames
MAX_FRAMES = 500
FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_SIDES = (512, 384, 256, 160, 96, 48, 24)

_SIDE = 256


class TooLarge(InvalidInput):
    """Past the limit of bytes, pixels or frames."""

    code = "large-picture"


class Avatar(NamedTuple):
    content: bytes
    media_type: str
    origin: str  # "own", "shared" or "built-in"

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self, without=("content",))


def read_avatar(layout: Layout, shell: str) -> Avatar:
    shell = checked_shell(shell)
    for origin, slot in (("own", shell), (SHARED, SHARED)):
        if content := read_bytes(_path(layout, slot)):
            try:
                return Avatar(content, media_type(open_image(content)), origin)
            except InvalidInput:
                continue
    return Avatar(built_in_face(shell), "image/png", "built-in")


def set_avatar(layout: Layout, settings: Settings, slot: str, content: bytes | None) -> None:
    """`slot` is a shell or "shared". None resets it."""
    require_enabled(settings)
    path = _path(layout, SHARED if slot == SHARED else checked_shell(slot))
    with storage_errors():
        if content is None:
            path.unlink(missing_ok=True)
        else:
            replace(path, _fitted(content))


def open_image(content: bytes) -> Image.Image:
    """Known by its content, and measured before any pixel is decoded."""
    if len(content) > MAX_UPLOAD_BYTES:
        raise TooLarge(f"the picture is over the limit of {MAX_UPLOAD_BYTES:,} bytes")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=FORMATS)
        frames = _frames(image)
    except Image.DecompressionBombError:
        raise TooLarge(f"the picture is over the limit of {MAX_PIXELS:,} pixels") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise InvalidInput("that is not a PNG, JPEG, WebP or GIF picture", "bad-picture") from None
    if image.width * image.height * frames > MAX_PIXELS or frames > MAX_FRAMES:
        size = f"{image.width}×{image.height} pixels in {frames} frames"
        raise TooLarge(f"the picture has {size}; the limit is {MAX_PIXELS:,} pixels and {MAX_FRAMES} frames")
    return image


def media_type(image: Image.Image) -> str:
    return f"image/{(image.format or '').lower().replace('mpo', 'jpeg')}"


def _frames(image: Image.Image) -> int:
    # A phone's JPEG may carry a second picture, which is no animation.
    return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def _fitted(content: bytes) -> bytes:
    """As it is if it is small enough, else as WebP, which keeps transparency and animation."""
    image = open_image(content)
    frames, durations = [], []
    try:
        for _, frame in zip(range(_frames(image)), ImageSequence.Iterator(image), strict=False):
            small = ImageOps.exif_transpose(frame).convert("RGBA")
            small.thumbnail((_SIDES[0], _SIDES[0]))
            frames.append(small)
            durations.append(frame.info.get("duration", 100))
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InvalidInput(f"the picture is damaged: {error}", "bad-picture") from None
    if len(content) <= MAX_STORED_BYTES:
        return content
    for side in _SIDES:
        for small in frames:
            small.thumbnail((side, side))
        out = io.BytesIO()
        frames[0].save(out, "WEBP", save_all=len(frames) > 1, append_images=frames[1:], duration=durations, method=2)
        if out.tell() <= MAX_STORED_BYTES:
            return out.getvalue()
    raise TooLarge(f"the animation cannot be made to fit {MAX_STORED_BYTES:,} bytes")


def _path(layout: Layout, slot: str) -> Path:
    return layout.root / "avatars" / slot


@cache
def built_in_face(shell: str) -> bytes:
    at_work = shell == WORK
    sky, skin, ink = ("#f3e7cf", "#55708c", "#1e2a36") if at_work else ("#e2f0f6", "#6aa7d4", "#22364a")
    # Drawn large and scaled down, which smooths the edges.
    image = Image.new("RGB", (1000, 1000), sky)
    pen = ImageDraw.Draw(image)
    pen.polygon([(700, 720), (850, 440), (900, 470), (830, 700)], fill=skin)
    pen.ellipse((760, 380, 890, 480), fill=skin)
    pen.ellipse((850, 410, 965, 510), fill=skin)
    pen.ellipse((130, 310, 840, 870), fill=skin)
    pen.chord((130, 310, 840, 870), 32, 148, fill="#f8fbfd")
    for x in (340, 590):
        pen.ellipse((x - 32, 530, x + 32, 602), fill=ink)
        pen.ellipse((x - 18, 542, x + 4, 564), fill="white")
    if at_work:
        pen.line((425, 655, 505, 655), fill=ink, width=14)
        pen.pieslice((250, 200, 700, 620), 180, 360, fill="#f2b632")
        pen.rounded_rectangle((195, 395, 755, 450), 28, fill="#dd9c1b")
        pen.rounded_rectangle((440, 180, 510, 400), 24, fill="#f8cd5f")
    else:
        pen.arc((410, 580, 520, 680), 25, 155, fill=ink, width=14)
        for x in (255, 675):
            pen.ellipse((x - 48, 615, x + 48, 668), fill="#f4b3bb")
        pen.arc((330, 170, 480, 400), 215, 360, fill="#9fcdea", width=26)
        pen.arc((470, 170, 620, 400), 180, 325, fill="#9fcdea", width=26)
    out = io.BytesIO()
    image.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS).save(out, "PNG")
    return out.getvalue()
