"""The NLI model's lower layers with low-rank adapters, for training.

The forward pass is written out because transformers' own attends over 512 relative positions whatever
the text's length, which doubles the time on a CPU.
"""

import math

import torch
from torch import Tensor, nn
from transformers import AutoModel

LAYERS = 10
"""The last two are bent towards entailment."""
RANK = 16
DROPOUT = 0.1
LONGEST = 128
"""Up to here the model's relative positions are plain distances."""
ADAPTED = (
    "attention.self.query_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)
_HEADS, _HEAD_WIDTH = 6, 64
_HIDDEN_WORDS = 0.1
_UNKNOWN = 3
"""The last of the special tokens."""


class Adapter(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(linear.in_features, RANK) / math.sqrt(linear.in_features))
        self.up = nn.Parameter(torch.zeros(RANK, linear.out_features))


class Layer(nn.Module):
    def __init__(self, frozen: nn.Module, positions: Tensor) -> None:
        super().__init__()
        self.frozen = frozen
        self.dropout = nn.Dropout(DROPOUT)
        self.adapters = nn.ModuleDict(
            {name.replace(".", "/"): Adapter(frozen.get_submodule(name)) for name in ADAPTED}
        )
        attention = frozen.get_submodule("attention.self")
        self.position_queries = _by_head(attention.query_proj(positions)[None])
        self.position_keys = _by_head(attention.key_proj(positions)[None])

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        attended = self._linear("attention.output.dense", self._attend(states, padding))
        states = self.frozen.attention.output.LayerNorm(states + self.dropout(attended))
        wide = nn.functional.gelu(self._linear("intermediate.dense", states))
        return self.frozen.output.LayerNorm(states + self.dropout(self._linear("output.dense", wide)))

    def _attend(self, states: Tensor, padding: Tensor) -> Tensor:
        batch, length, _ = states.shape
        queries, keys, values = (
            _by_head(self._linear(f"attention.self.{name}_proj", states))
            for name in ("query", "key", "value")
        )
        middle = self.position_keys.shape[2] // 2
        near = slice(middle - length, middle + length)
        steps = torch.arange(length)
        distances = (steps[:, None] - steps + length).expand(batch, _HEADS, -1, -1)
        scores = (
            queries @ keys.mT
            + (queries @ self.position_keys[:, :, near].mT).gather(-1, distances)
            + (keys @ self.position_queries[:, :, near].mT).gather(-1, distances.mT).mT
        )
        attention = (scores / math.sqrt(3 * _HEAD_WIDTH) + padding).softmax(-1)
        return (attention @ values).transpose(1, 2).flatten(2)

    def _linear(self, name: str, states: Tensor) -> Tensor:
        result = self.frozen.get_submodule(name)(states)
        if (key := name.replace(".", "/")) in self.adapters:
            result = result + states @ self.adapters[key].down @ self.adapters[key].up
        return result


def _by_head(states: Tensor) -> Tensor:
    return states.unflatten(-1, (_HEADS, _HEAD_WIDTH)).transpose(1, 2)


class Encoder(nn.Module):
    """Gives `outputs` logits for each token. Only the adapters and the last linear layer learn."""

    def __init__(self, model: str, revision: str, outputs: int) -> None:
        super().__init__()
        frozen = AutoModel.from_pretrained(model, revision=revision, dtype=torch.float32).requires_grad_(
            False
        )
        positions = frozen.encoder.get_rel_embedding()
        self.embeddings = frozen.embeddings
        self.layers = nn.ModuleList(Layer(layer, positions) for layer in frozen.encoder.layer[:LAYERS])
        self.output = nn.Linear(frozen.config.hidden_size, outputs)

    def forward(self, ids: Tensor) -> Tensor:
        padding = torch.where(ids == 0, -1e4, 0.0)[:, None, None]
        if self.training:  # So that no one word is leaned on.
            ids = ids.masked_fill((torch.rand(ids.shape) < _HIDDEN_WORDS) & (ids > _UNKNOWN), _UNKNOWN)
        states = self.embeddings.LayerNorm(self.embeddings.word_embeddings(ids))
        for layer in self.layers:
            states = layer(states, padding)
        return self.output(nn.functional.dropout(states, 0.1, self.training))
