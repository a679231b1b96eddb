"""Image generation through litellm."""

from base64 import b64decode
from urllib.request import urlopen

from memoir.errors import ModelError
from memoir.llm.model import Model
from memoir.llm.provider import call_arguments, litellm, translated_errors


def generate(model: Model, prompt: str, size: str, max_bytes: int) -> bytes:
    with translated_errors(model):
        pictures = litellm.image_generation(prompt=prompt, size=size, **call_arguments(model)).data
        if pictures and pictures[0].b64_json:
            return b64decode(pictures[0].b64_json)
        if pictures and (pictures[0].url or "").startswith(("https://", "http://")):
            with urlopen(pictures[0].url, timeout=model.timeout) as response:
                return bytes(response.read(max_bytes + 1))
    raise ModelError(f"{model.name} returned no picture")
