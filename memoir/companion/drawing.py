"""Drawing a picture with the user's image model."""

import time
from pathlib import Path

from memoir.companion.avatars import MAX_UPLOAD_BYTES, media_type, open_image, set_avatar
from memoir.companion.shells import checked_shell
from memoir.errors import InvalidInput, Refused
from memoir.llm.choice import model_of
from memoir.store.files import replace, storage_errors
from memoir.store.layout import Layout
from memoir.store.settings import Settings, require_enabled
from memoir.text.message import digest
from memoir.text.secrets import mask

MAX_PROMPT_CHARS = 4000


def draw(layout: Layout, settings: Settings, prompt: str, avatar: str = "", api_key: str = "") -> Path:
    """Save the picture under `gen/`, and make it the face of the shell `avatar` if one is named."""
    values = settings.to_dict()
    require_enabled(values)
    if not values["drawModel"]:
        raise Refused("no image model is set; run `memoir config set drawModel MODEL`")
    if not 1 <= len(prompt.strip()) <= MAX_PROMPT_CHARS:
        raise InvalidInput(f"the prompt has {len(prompt.strip())} characters; it takes 1 to {MAX_PROMPT_CHARS}")
    avatar = avatar and checked_shell(avatar)
    from memoir.llm.model import generate

    # The chat model's address and key are for its provider only.
    if values["model"].partition("/")[0] not in ("", values["drawModel"].partition("/")[0]):
        values["apiBase"], api_key = "", ""
    model = model_of(values | {"model": values["drawModel"]}, api_key)
    content = generate(model, mask(prompt), values["drawSize"], MAX_UPLOAD_BYTES)
    kind = media_type(open_image(content)).removeprefix("image/")
    path = layout.root / "gen" / f"{time.strftime('%Y%m%d-%H%M%S')}-{digest(time.time(), size=3)}.{kind}"
    with storage_errors():
        replace(path, content)
    if avatar:
        set_avatar(layout, settings, avatar, content)
    return path
