"""Samples and batches: a dataset's tensors have one row a sample, and the samples of a batch have one shape."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape, format_shape
from tfdebug.core.violations import OddSample, WrongLayout
from tfdebug.rules.axes import differing_axes, same_size
from tfdebug.rules.layers.weights import counted

OP = "collate"

_PAD_OR_RESIZE = "Resize or pad each sample to one shape, or give the loader a `collate_fn` that pads each batch."


def check_sample_counts(tensors: Sequence[Tensor], op: str) -> None:
    first, *others = (tensor.called(f"tensors[{position}]") for position, tensor in enumerate(tensors))
    for other in others:
        if same_size(first.shape[0], other.shape[0]):
            continue
        finding = Finding(
            Kind.DIM_MISMATCH,
            op,
            f"`{first.name}` has {counted(first.shape[0], 'sample')} on axis 0, "
            f"but `{other.name}` has {other.shape[0]}",
            [first.operand([0]), other.operand([0])],
            notes=["Sample `i` is row `i` of every tensor, so all need the same number of rows."],
            advice=["Take them from the same split of the data, with the samples on axis 0."],
            captions=["samples"],
        )
        if first.rank == 2 and first.shape[1] == other.shape[0]:
            finding.restate(WrongLayout(permutation=(1, 0)))
        raise ShapeError(finding)


def check_split(dataset: str, samples: int, lengths: Sequence[int], op: str) -> None:
    total = sum(lengths[1:], lengths[0])
    if total == samples:
        return
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH,
            op,
            f"the lengths add up to {total}, but `{dataset}` has {samples} samples",
            [Operand("lengths in all", (total,), axes=[0]), Operand(dataset, (samples,), axes=[0], role="expected")],
            notes=["Each sample goes to exactly one part. Shares that are each rounded down leave some over."],
            advice=["Make the last length what the others leave, or pass the shares themselves, such as `[0.8, 0.2]`."],
        )
    )


def odd_sample(samples: Sequence[Fact], indices: Sequence[int] | None = None) -> Finding | None:
    """Why these samples make no batch, or `None` if they do. `indices` are their places in the dataset."""
    parts = [dict(_parts(sample, "")) for sample in samples]
    names = [f"dataset[{index}]" for index in indices] if indices else [f"batch[{n}]" for n in range(len(samples))]
    for path in parts[0]:
        having = {position: sample[path] for position, sample in enumerate(parts) if path in sample}
        counts = Counter(part.shape for part in having.values())
        if len(counts) == 1:
            continue
        usual, agreeing = counts.most_common(1)[0]
        odd = next(position for position, part in having.items() if part.shape != usual)
        peer = next(position for position, part in having.items() if part.shape == usual)
        shape = having[odd].shape
        axes = differing_axes(shape, usual) if len(shape) == len(usual) else []
        others = f"`{names[peer]}{path}` has" if agreeing == 1 else f"{agreeing} others in its batch have"
        return Finding(
            Kind.DIM_MISMATCH if axes else Kind.RANK_MISMATCH,
            OP,
            f"`{names[odd]}{path}` has shape {format_shape(shape)}, but {others} {format_shape(usual)}",
            [Operand(names[n] + path, having[n].shape, having[n].dtype, list(axes)) for n in (odd, peer)],
            notes=["A batch is its samples stacked, so they must all have one shape."],
            advice=[_advice(shape, usual, axes, ragged=len(counts) > 2)],
            violation=OddSample(odd, indices[odd] if indices else None),
        )
    return None


def odd_sample_in_worker(shapes: Sequence[Shape]) -> Finding:
    """Stacking failed in another process. `shapes` are those of two samples, where its error told them."""
    axes = differing_axes(*shapes) if shapes and len(shapes[0]) == len(shapes[1]) else []
    return Finding(
        Kind.RANK_MISMATCH if shapes and not axes else Kind.DIM_MISMATCH,
        OP,
        f"the samples of one batch {'' if shapes else 'probably '}differ in shape",
        [Operand(name, shape, axes=list(axes)) for name, shape in zip(("one sample", "another"), shapes, strict=False)],
        notes=["A worker process failed to stack them, and its samples cannot be seen from here."],
        advice=["Run again with `num_workers=0` to learn which sample it is.", _PAD_OR_RESIZE],
    )


def _parts(sample: Fact, path: str) -> Iterator[tuple[str, Tensor]]:
    """Each part that has a shape or a length, under the subscripts that lead to it."""
    if isinstance(sample, Tensor):
        yield path, sample
    elif isinstance(sample, dict):
        for key, item in sample.items():
            yield from _parts(item, f"{path}[{key!r}]")
    elif isinstance(sample, list | tuple):
        yield path, Tensor((len(sample),))
        for position, item in enumerate(sample):
            yield from _parts(item, f"{path}[{position}]")


def _advice(shape: Shape, usual: Shape, axes: list[int], *, ragged: bool) -> str:
    if not ragged and max(len(shape), len(usual)) == 3:
        in_colour = max(shape, usual, key=len)
        lacks_channels = min(shape, usual, key=len) in (in_colour[1:], in_colour[:2]) and not axes
        if lacks_channels or (axes in ([0], [2]) and {shape[axes[0]], usual[axes[0]]} <= {1, 3, 4}):
            return (
                'If these are images, they differ in channels: convert each as it is read, as with `.convert("RGB")`.'
            )
    if axes == [0] and len(shape) < 3:
        return "If these are sequences, give the loader a `collate_fn` that pads them, as `pad_sequence` does."
    return _PAD_OR_RESIZE
