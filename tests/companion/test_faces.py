import io
import json
import random
from base64 import b64encode

import pytest
from helpers import git
from PIL import Image
from scripted import Status

from memoir.companion.avatars import MAX_STORED_BYTES, MAX_UPLOAD_BYTES, read_avatar
from memoir.store.layout import Layout


def picture(format, size=(8, 8), frames=1):
    noise = random.Random(1)
    images = [Image.frombytes("RGB", size, noise.randbytes(3 * size[0] * size[1])) for _ in range(frames)]
    out = io.BytesIO()
    images[0].save(out, format, **({"save_all": True, "append_images": images[1:]} if frames > 1 else {}))
    return out.getvalue()


@pytest.fixture
def upload(cli, tmp_path):
    def run(slot, content, status=0):
        (tmp_path / "face.svg").write_bytes(content)
        return cli("pet", "avatar", slot, "face.svg", status=status)

    return run


def test_a_face_falls_back_to_the_shared_one_and_then_the_built_in(cli, upload, book):
    def faces():
        return [read_avatar(Layout(book), shell)[1:] for shell in ("child", "work")]

    assert read_avatar(Layout(book), "child").content != read_avatar(Layout(book), "work").content
    upload("shared", picture("WEBP"))
    upload("child", picture("JPEG"))
    assert faces() == [("image/jpeg", "own"), ("image/webp", "shared")]
    cli("pet", "avatar", "shared", "--reset")
    assert faces() == [("image/jpeg", "own"), ("image/png", "built-in")]


@pytest.mark.parametrize(("format", "size", "frames"), [("JPEG", (2000, 1500), 1), ("GIF", (400, 400), 4)])
def test_a_large_picture_is_scaled_to_fit_and_keeps_its_animation(upload, book, format, size, frames):
    upload("child", content := picture(format, size, frames))
    stored = read_avatar(Layout(book), "child").content
    assert len(content) > MAX_STORED_BYTES >= len(stored) and Image.open(io.BytesIO(stored)).n_frames == frames


def test_what_is_no_picture_or_too_large_is_refused(upload, book):
    huge = io.BytesIO()
    Image.new("1", (11_000, 11_000)).save(huge, "PNG")
    for content, cause in (
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "not a PNG"),
        (picture("BMP"), "not a PNG"),
        (picture("PNG", (64, 64))[:-2000], "damaged"),
        (huge.getvalue(), "pixels"),
        (bytes(MAX_UPLOAD_BYTES + 1), "bytes"),
    ):
        [line] = upload("child", content, status=1).stderr.splitlines()
        assert cause in line
    assert not (book / "avatars").exists()


def test_drawing_is_offered_only_with_a_model_and_a_failure_is_one_sentence(memory, server, book, cli):
    memory.note("Likes tea.")
    session = memory.session("s")

    def draw(**arguments):
        return json.loads(session.call("memoir_draw", {"prompt": "a whale", **arguments}))

    assert "memoir_draw" not in json.dumps(session.tools()) and not draw()["ok"]
    assert cli("pet", "draw", "a whale", "--json", status=1).data["ok"] is False
    memory.settings.update({"drawModel": "openai/painter", "apiBase": server.url, "drawSize": "256x256"})
    assert "memoir_draw" in json.dumps(session.tools())
    drawn = picture("PNG")
    server.will(
        {"data": [{"b64_json": b64encode(drawn).decode()}]}, Status(429), {"data": []}, {"data": [{"b64_json": "AAAA"}]}
    )
    path = draw(avatar="work")["path"]
    assert [str(file) for file in (book / "gen").iterdir()] == [path] and server.requests[0]["size"] == "256x256"
    assert read_avatar(Layout(book), "work").content == drawn
    for _ in range(3):
        failure = draw()
        assert failure["ok"] is False and "\n" not in failure["error"]
    assert git(book, "status", "--porcelain") == ""
