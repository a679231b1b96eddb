"""The vector of each passage, kept by the passage's digest so that no text is embedded twice."""

import io
from collections.abc import Mapping
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from memoir.recall.semantic.bert import Floats
from memoir.recall.semantic.models import Model
from memoir.store import state
from memoir.store.files import replace
from memoir.store.layout import Layout

_BATCH = 16
_SAVE_EVERY = 128 * _BATCH  # so that a first search which is cut short leaves its progress


class Vectors:
    """As disposable as the index. The file is a zip archive, whose checksums tell if it is damaged."""

    def __init__(self, layout: Layout, model: Model) -> None:
        self._model = model
        self._layout, self._path = layout, state.VECTORS.path(layout, f"{model.version}.npz")
        self._rows: dict[str, NDArray[np.float16]] = {}
        # A flipped bit in a zip header can read as an unknown method or as encryption: the RuntimeError.
        with suppress(OSError, ValueError, KeyError, EOFError, RuntimeError, BadZipFile):
            stored = np.load(io.BytesIO(self._path.read_bytes()))
            self._rows = dict(zip(stored["digests"].astype(str).tolist(), stored["vectors"], strict=True))

    def __contains__(self, digest: str) -> bool:
        return digest in self._rows

    def update(self, digests: set[str], new: Mapping[str, str]) -> None:
        """Embed the `new` passages, and drop those that are no longer among `digests`."""
        gone = self._rows.keys() - digests
        for digest in gone:
            del self._rows[digest]
        waiting = sorted(new, key=lambda digest: len(new[digest]))  # like lengths need little padding
        starts = range(0, len(waiting), _BATCH)
        for start in tqdm(starts, "Embedding entries", unit_scale=_BATCH, delay=2, leave=False, disable=None):
            batch = waiting[start : start + _BATCH]
            self._rows.update(zip(batch, self._model.embed([new[d] for d in batch]).astype(np.float16), strict=True))
            if (start + _BATCH) % _SAVE_EVERY == 0:
                self._save()
        if gone or new:
            self._save()

    def similarities(self, digests: list[str], query: str) -> Floats:
        passages = np.array([self._rows[digest] for digest in digests]).astype(np.float32)
        return np.asarray(passages @ self._model.embed([query])[0], np.float32)

    def _save(self) -> None:
        content = io.BytesIO()
        np.savez(content, digests=np.array(list(self._rows), "S"), vectors=np.array(list(self._rows.values())))
        with suppress(OSError):  # a read-only book can still be searched
            replace(self._path, content.getvalue())
            for other in set(state.VECTORS.paths(self._layout)) - {self._path}:
                other.unlink()
