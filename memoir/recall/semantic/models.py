"""The models behind search by meaning: fetching one on request, and running it without the network."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from memoir.errors import ModelError
from memoir.recall.semantic.bert import Bert, Floats
from memoir.store.files import read_state
from memoir.text.message import digest
from memoir.text.sentences import encodable, shorten

MAX_TOKENS = 256
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_WEIGHTS = ("onnx/model.onnx", "model.onnx", "model.safetensors")  # the first that a model has is used


def fetch(name: str) -> None:
    """Download what is missing of a model on the hub. The hub's client shows its progress on stderr."""
    if _is_folder(name) or _weights_of(name):
        return
    from huggingface_hub import hf_hub_download, list_repo_files

    with _failing_as(f"the model {name} could not be downloaded"):
        files = list_repo_files(name)
        weights = [file for file in _WEIGHTS if file in files][:1]
        if not weights or _TOKENIZER not in files:
            raise ValueError(f"it needs {_TOKENIZER} and one of {', '.join(_WEIGHTS)}")
        # The weights come last, so that a model that has them is whole.
        for file in (_TOKENIZER, "config.json", _POOLING, f"{weights[0]}_data", *weights):
            if file in files:
                hf_hub_download(name, file)


def load(name: str) -> "Model":
    found = _weights_of(name)
    if not found and _is_folder(name):
        raise ModelError(f"{name} is no folder with {_TOKENIZER} and one of {', '.join(_WEIGHTS)}")
    if not found:
        raise ModelError(f"the model {name} is not downloaded (`memoir config set semantic true` fetches it)")
    with _failing_as(f"the model {name} cannot be loaded"):
        stat = found[1].stat()
        return _loaded(name, *found, digest(found[1], stat.st_size, stat.st_mtime_ns))


class Model:
    def __init__(self, name: str, folder: Path, weights: Path, version: str) -> None:
        self.name, self.version = name, version
        self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._pools_first = read_state(folder / _POOLING).get("pooling_mode_cls_token", False)
        self._network = _Onnx(weights) if weights.suffix == ".onnx" else Bert(folder)

    def embed(self, texts: Sequence[str]) -> Floats:
        """One vector of length 1 for each text."""
        with _failing_as(f"the model {self.name} cannot embed text"):
            outputs = self._network.run([self._tokenizer.encode(encodable(text)) for text in texts])
            if outputs[0].ndim != 2:
                raise ValueError("it is not an embedding model")
            vectors = np.array([states[0] if self._pools_first else states.mean(axis=0) for states in outputs])
            return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    def judge(self, query: str, texts: Sequence[str]) -> list[float]:
        """How well each text answers the query, as a logit."""
        with _failing_as(f"the model {self.name} cannot rerank"):
            outputs = self._network.run([self._tokenizer.encode(encodable(query), encodable(t)) for t in texts])
            if outputs[0].shape != (1,):
                raise ValueError("it is not a cross-encoder with one output")
            return [float(logits[0]) for logits in outputs]


class _Onnx:
    def __init__(self, weights: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])

    def run(self, encodings: Sequence[Any]) -> list[Floats]:
        lengths = [len(encoding.ids) for encoding in encodings]
        fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
        feed = {wanted.name: np.zeros((len(lengths), max(lengths)), np.int64) for wanted in self._session.get_inputs()}
        for name, padded in feed.items():
            for row, encoding in enumerate(encodings):
                padded[row, : lengths[row]] = getattr(encoding, fields[name])
        outputs = self._session.run(None, feed)[0]
        return [out[:length] if out.ndim == 2 else out for out, length in zip(outputs, lengths, strict=True)]


_loaded = lru_cache(maxsize=3)(Model)


def _is_folder(name: str) -> bool:
    """A relative path is not taken for one: the working directory must not choose the model."""
    return not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name)


def _weights_of(name: str) -> tuple[Path, Path] | None:
    """The model's folder and its weights, if they are on this machine."""
    if _is_folder(name):
        tokenizer = Path(os.path.expanduser(name), _TOKENIZER)
        if not tokenizer.is_absolute():
            raise ModelError(f"{name} is neither a name on the hub nor the full path of a folder")
    else:
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(name, _TOKENIZER)
        if not isinstance(cached, str):
            return None
        tokenizer = Path(cached)
    present = (path for file in _WEIGHTS if (path := tokenizer.parent / file).is_file() and tokenizer.is_file())
    return next(((tokenizer.parent, path) for path in present), None)


@contextmanager
def _failing_as(failure: str) -> Iterator[None]:
    # The hub's client, the tokenizer and the runtime share no class of error below Exception.
    try:
        yield
    except ImportError:
        raise
    except Exception as error:
        raise ModelError(f"{failure}: {shorten(str(error), 300) or type(error).__name__}") from error
