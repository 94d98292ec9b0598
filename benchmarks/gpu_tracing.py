"""What tracing costs on a GPU, by the wall clock. Prints the table in docs/gpu.md."""

from __future__ import annotations

import time

from benchmarks.shell import Shell
from benchmarks.tracing import ROUNDS, TORCH_SETUP

TO_THE_GPU = "mlp, transformer, ids = mlp.cuda(), transformer.cuda(), ids.cuda()"

MLP_LOOP = """
for epoch in range(10):
    for inputs, labels in loader:
        loss = nn.functional.cross_entropy(mlp(inputs.cuda()), labels.cuda())
        sgd.zero_grad()
        loss.backward()
        sgd.step()
torch.cuda.synchronize()
"""

TRANSFORMER_LOOP = """
for step in range({steps}):
    loss = nn.functional.cross_entropy(transformer(ids[:, :-1]).transpose(1, 2), ids[:, 1:])
    adam.zero_grad()
    loss.backward()
    adam.step()
torch.cuda.synchronize()
"""

WORK = {
    "MLP, batch 64, 1,000 steps": MLP_LOOP,
    "24-layer transformer, width 256, 8 × 128 tokens, 1 step": TRANSFORMER_LOOP.format(steps=1),
    "The same, 50 steps": TRANSFORMER_LOOP.format(steps=50),
}


def main() -> None:
    shell = Shell(clock=time.perf_counter)
    for cell in ("%load_ext tfdebug", TORCH_SETUP, TO_THE_GPU):
        shell.run(cell)
    print("| Training | Traced time over plain time |\n|---|---|")
    for name, cell in WORK.items():
        print(f"| {name} | {shell.ratio(cell, ROUNDS)} |", flush=True)


if __name__ == "__main__":
    main()
