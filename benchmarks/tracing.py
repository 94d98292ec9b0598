"""What tracing costs, as ratios measured in one run. Prints the table in docs/performance.md."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterator

from benchmarks.shell import HEADER, Shell

ROUNDS = 9

TORCH_SETUP = """
import torch
from torch import nn
x, y = torch.randn(6400, 32), torch.randint(0, 10, (6400,))
loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(x, y), batch_size=64)

class MLP(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.out = nn.Linear(32, 64), nn.Linear(64, 10)
    def forward(self, x):
        return self.out(torch.relu(self.hidden(x)))

class Block(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads, self.first, self.second = heads, nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
    def forward(self, x):
        batch, steps, width = x.shape
        q, k, v = self.qkv(self.first(x)).view(batch, steps, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.merge(mixed.transpose(1, 2).reshape(batch, steps, width))
        return x + self.mlp(self.second(x))

class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Embedding(1000, 256), nn.Linear(256, 1000)
        self.blocks = nn.ModuleList(Block(256, 4) for _ in range(24))
    def forward(self, ids):
        x = self.embed(ids)
        for block in self.blocks:
            x = block(x)
        return self.head(x)

mlp, transformer, ids = MLP(), Transformer(), torch.randint(0, 1000, (8, 129))
sgd, adam = torch.optim.SGD(mlp.parameters(), 0.01), torch.optim.AdamW(transformer.parameters())
"""

SETUP = f"""{TORCH_SETUP}
import numpy as np, keras
a, b = np.ones(4), np.ones(4)
dense = keras.Sequential([keras.Input((32,)), keras.layers.Dense(64, "relu"), keras.layers.Dense(10, "softmax")])
dense.compile("sgd", "sparse_categorical_crossentropy")
"""

TORCH_LOOP = """
for epoch in range(10):
    for inputs, labels in loader:
        loss = nn.functional.cross_entropy(mlp(inputs), labels)
        sgd.zero_grad()
        loss.backward()
        sgd.step()
"""

TRANSFORMER_STEP = """
loss = nn.functional.cross_entropy(transformer(ids[:, :-1]).transpose(1, 2), ids[:, 1:])
adam.zero_grad()
loss.backward()
adam.step()
"""

RATIOS = [
    ("PyTorch training loop: MLP, batch 64, 1,000 steps", TORCH_LOOP, "1.10"),
    ("Keras `fit`: the same", "h = dense.fit(x.numpy(), y.numpy(), batch_size=64, epochs=10, verbose=0)", "1.10"),
    ("100,000 turns of tiny NumPy ops", "for i in range(100_000):\n    c = a * b + a", "1.5"),
    ("3,000,000 turns with no tensors", "total = 0\nfor i in range(3_000_000):\n    total += i % 7", "2"),
    ("One training step of a 24-layer transformer: width 256, 8 × 128 tokens", TRANSFORMER_STEP, "1.05"),
    ("Three such steps, in a loop", f"for step in range(3):{textwrap.indent(TRANSFORMER_STEP, '    ')}", "1.05"),
]

MILLION_TURNS = {
    "same shapes": "for i in range(1_000_000):\n    c = a + b",
    "changing shapes": "for c in (np.empty((i, 0)) for i in range(1_000_000)):\n    d = c.T",
}

FAILURE = "model = MLP()\nh = torch.cat([x[:8], x[:8, :3]], dim=1)\nnn.functional.cross_entropy(model(h), y[:8])"


def idle_cost(shell: Shell) -> str:
    best = {"%unload_ext tfdebug": 1.0, "%load_ext tfdebug": 1.0}
    for _ in range(ROUNDS):
        for command in best:
            shell.run(command)
            best[command] = min(best[command], *(shell.run("c = a + b").seconds for _ in range(100)))
    without, loaded = best.values()
    return f"{(loaded - without) * 1e6:+.0f} µs on a cell of {without * 1e6:.0f} µs"


def rows(shell: Shell, words: list[str]) -> Iterator[tuple[str, str, str]]:
    for name, cell, goal in RATIOS:
        if not words or any(word in name for word in words):
            yield name, shell.ratio(cell, ROUNDS), f"{goal} ×"
    if words:
        return
    for name, cell in MILLION_TURNS.items():
        (plain, _), (traced, run) = shell.peak_bytes(cell), shell.peak_bytes(HEADER + cell)
        measured = f"{(traced - plain) / 1e6:+.1f} MB, {run.output_bytes / 1e3:.0f} KB of output"
        yield f"1,000,000 turns, {name}", measured, "20 MB, 200 KB"
    shell.run("%tfcheck off")
    plain = min(shell.run(FAILURE, fails=True).seconds for _ in range(ROUNDS))
    shell.run("%tfcheck errors")
    for name, header in (("traced", HEADER), ("not traced", "")):
        seconds = min(shell.run(header + FAILURE, fails=True).seconds for _ in range(ROUNDS))
        yield f"From the exception to the card, {name}", f"{(seconds - plain) * 1e3:.0f} ms", "300 ms"
    yield "Extension loaded, cell not traced", idle_cost(shell), "none"


def main() -> None:
    shell = Shell()
    shell.run("%load_ext tfdebug")
    shell.run(SETUP)
    print("| Work | Cost | Goal |\n|---|---|---|")
    for row in rows(shell, sys.argv[1:]):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
