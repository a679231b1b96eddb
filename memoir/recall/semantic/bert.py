"""BERT's forward pass in numpy, for models that are published without an ONNX file."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

Floats = NDArray[np.float32]


class Bert:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        kind = [config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute")]
        if kind != ["bert", "gelu", "absolute"]:
            raise ValueError("it has no ONNX file, and is not a plain BERT model")
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        stored = load_file(folder / "model.safetensors")
        self._weights = {name.removeprefix("bert."): np.asarray(w, np.float32) for name, w in stored.items()}

    def run(self, encodings: Sequence[Any]) -> list[Floats]:
        """For each input its logits if the model is a classifier, else the state of each token."""
        # The inputs stand end to end, so that no work goes into padding.
        lengths = [len(encoding.ids) for encoding in encodings]
        starts = np.cumsum([0, *lengths[:-1]])
        inputs = {
            "word": [id for encoding in encodings for id in encoding.ids],
            "token_type": [id for encoding in encodings for id in encoding.type_ids],
            "position": [at for length in lengths for at in range(length)],
        }
        embedded = [self._weights[f"embeddings.{name}_embeddings.weight"][ids] for name, ids in inputs.items()]
        states = self._normed("embeddings", np.sum(embedded, axis=0))
        classifies = "classifier.weight" in self._weights
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states, starts[1:])
            if classifies and number == self._layers - 1:
                states, attended = states[starts], attended[starts]  # only first tokens are read from here on
            states = self._add(f"{layer}.attention.output", attended, states)
            states = self._add(f"{layer}.output", _gelu(self._dense(f"{layer}.intermediate.dense", states)), states)
        if classifies:
            return list(self._dense("classifier", np.tanh(self._dense("pooler.dense", states))))
        return np.split(states, starts[1:])

    def _attend(self, name: str, states: Floats, bounds: NDArray[np.int64]) -> Floats:
        shape = (len(states), self._heads, -1)
        parts = (self._dense(f"{name}.{part}", states).reshape(shape) for part in ("query", "key", "value"))
        attended = []
        for query, key, value in zip(*(np.split(part.swapaxes(0, 1), bounds, axis=1) for part in parts), strict=True):
            scores = query @ key.swapaxes(1, 2) * query.shape[2] ** -0.5
            shares = np.exp(scores - scores.max(axis=2, keepdims=True))
            attended.append((shares @ value / shares.sum(axis=2, keepdims=True)).swapaxes(0, 1))
        return np.concatenate(attended).reshape(states.shape)

    def _add(self, name: str, change: Floats, states: Floats) -> Floats:
        return self._normed(name, self._dense(f"{name}.dense", change) + states)

    def _dense(self, name: str, states: Floats) -> Floats:
        result = states @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _normed(self, name: str, states: Floats) -> Floats:
        states -= states.mean(axis=1, keepdims=True)
        states /= np.sqrt(np.square(states).mean(axis=1, keepdims=True) + self._epsilon)
        states *= self._weights[f"{name}.LayerNorm.weight"]
        states += self._weights[f"{name}.LayerNorm.bias"]
        return states


def _gelu(x: Floats) -> Floats:
    """The usual tanh form, since numpy has no erf. In place, because these are the model's largest arrays."""
    result = x * x
    result *= 0.0356774
    result += 0.7978846
    result *= x
    np.tanh(result, out=result)
    result += 1
    result *= x
    result *= 0.5
    return result
