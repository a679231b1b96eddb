"""The built-in faces: a small whale, and the same whale in a hard hat."""

import io
from functools import cache

from PIL import Image, ImageDraw

from memoir.companion.shells import WORK

_SIDE = 256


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
