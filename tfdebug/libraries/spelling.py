"""How each library's users write an edit. Each method gives code, or `None` where the library has no plain way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Spelling:
    """NumPy's way, which CuPy, Dask and JAX share."""

    PACKAGE = "numpy"
    USUAL_FLOAT = "float64"

    x: str
    """The tensor's code, in brackets if a dot could not follow it."""
    rank: int
    reach: Callable[[str], str | None]
    """The code that reaches a dotted path, from where the edit is."""

    @property
    def bare(self) -> str:
        """The tensor's code, for a place where it needs no brackets."""
        return self.x[1:-1] if self.x.startswith("(") and _closes_at_the_end(self.x) else self.x

    def call(self, path: str, *more: object) -> str | None:
        function = self.reach(path)
        return function and f"{function}({_listed([self.bare, *more])})"

    def function(self, name: str) -> str | None:
        """One that the libraries share the name of."""
        return self.reach(f"{self.PACKAGE}.{name}")

    def by_position(self) -> str | None:
        """What takes an index for each axis, where the tensor itself does not."""
        return None

    def reordered(self, order: Sequence[int]) -> str | None:
        return f"{self.x}.T" if self.rank == 2 else f"{self.x}.transpose({_listed(order)})"

    def with_axis(self, axis: int) -> str | None:
        if axis == self.rank > 1:
            return f"{self.x}[..., None]"
        return f"{self.x}[{':, ' * axis}None]"

    def spread(self, kept: Sequence[int], rank: int) -> str | None:
        """With its own axes at the `kept` places, and axes of size 1 at the others."""
        return f"{self.x}[{_listed([':' if axis in kept else None for axis in range(rank)])}]"

    def without_axis(self, axis: int | None) -> str | None:
        return f"{self.x}.squeeze({'' if axis is None else axis})"

    def indexed(self, axis: int, key: int | str) -> str | None:
        return f"{self.x}[{':, ' * axis}{key}]"

    def shaped_like(self, other: str) -> str | None:
        return self.reshaped([f"{other}.shape"])

    def reshaped(self, sizes: Sequence[object]) -> str | None:
        return f"{self.x}.reshape({_listed(sizes)})"

    def packed(self) -> str | None:
        """A transposed tensor, fit for whatever could be done with it before."""
        return self.x

    def row_numbers(self) -> str | None:
        count = self.reach("numpy.arange")
        return count and f"{count}(len({self.bare}))"

    def flat(self) -> str | None:
        return f"{self.x}.ravel()"

    def flat_samples(self) -> str | None:
        return self.reshaped([f"len({self.x})", -1]) if self.x.isidentifier() else None

    def averaged(self, axis: int) -> str | None:
        return f"{self.x}.mean(axis={axis})"

    def summed(self, axis: int) -> str | None:
        return f"{self.x}.sum(axis={axis})"

    def total(self) -> str | None:
        return f"{self.x}.sum()"

    def class_ids(self, axis: int) -> str | None:
        return f"{self.x}.argmax(axis={axis})" if self.rank > 1 else f"{self.x}.argmax()"

    def one_hot(self, classes: str) -> str | None:
        eye = self.reach("numpy.eye")
        return eye and f"{eye}({classes})[{self.bare}]"

    def cast(self, dtype: str) -> str | None:
        return f'{self.x}.astype("{dtype}")'

    def dtype(self, name: str) -> str | None:
        return f'"{name}"'

    def beside(self, other: str) -> str | None:
        """On the device of another tensor."""
        return None

    def without_column(self, label: str) -> str | None:
        return None

    def with_columns_of(self, other: str) -> str | None:
        return None

    def as_wide_as(self, columns: int) -> str | None:
        return None

    def one_number(self) -> str | None:
        return f"{self.x}.mean()"

    def no_rows(self, sizes: Sequence[object]) -> str | None:
        empty = self.reach("numpy.empty")
        return empty and f"{empty}(({_listed([0, *sizes])}))"


def _listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def _closes_at_the_end(code: str) -> bool:
    depth = 0
    for character in code[:-1]:
        depth += (character == "(") - (character == ")")
        if not depth:
            return False
    return True


class JaxSpelling(Spelling):
    PACKAGE = "jax.numpy"
    USUAL_FLOAT = "float32"

    def row_numbers(self) -> str | None:
        count = self.reach("jax.numpy.arange")
        return count and f"{count}(len({self.bare}))"

    def one_hot(self, classes: str) -> str | None:
        return self.call("jax.nn.one_hot", classes)

    def no_rows(self, sizes: Sequence[object]) -> str | None:
        empty = self.reach("jax.numpy.empty")
        return empty and f"{empty}(({_listed([0, *sizes])}))"


class PandasSpelling(Spelling):
    def by_position(self) -> str | None:
        return f"{self.x}.iloc"

    def with_columns_of(self, other: str) -> str | None:
        return f"{self.x}.reindex(columns={other}.columns, fill_value=0)"

    def as_wide_as(self, columns: int) -> str | None:
        return f"{self.x}.reindex(columns=range({columns}))"

    def without_column(self, label: str) -> str | None:
        return f"{self.x}.drop(columns={label})"

    def indexed(self, axis: int, key: int | str) -> str | None:
        if self.x.endswith((".columns", ".index")):
            return super().indexed(axis, key)
        return Spelling(f"{self.x}.iloc", self.rank, self.reach).indexed(axis, key)

    def _as_array(self) -> Spelling:
        return Spelling(f"{self.x}.values", self.rank, self.reach)

    def with_axis(self, axis: int) -> str | None:
        return self._as_array().with_axis(axis)

    def without_axis(self, axis: int | None) -> str | None:
        return self._as_array().without_axis(axis)

    def flat(self) -> str | None:
        return self._as_array().flat()

    def class_ids(self, axis: int) -> str | None:
        return self._as_array().class_ids(axis)


class TorchSpelling(Spelling):
    PACKAGE = "torch"
    USUAL_FLOAT = "float32"

    def function(self, name: str) -> str | None:
        takes_only_tensors = name in ("maximum", "minimum", "unravel_index")
        return None if takes_only_tensors else super().function(name)

    def reordered(self, order: Sequence[int]) -> str | None:
        moved = [axis for axis, source in enumerate(order) if axis != source]
        if self.rank == 2:
            return f"{self.x}.T"
        return f"{self.x}.transpose({_listed(moved)})" if len(moved) == 2 else f"{self.x}.permute({_listed(order)})"

    def with_axis(self, axis: int) -> str | None:
        return f"{self.x}.unsqueeze({-1 if axis == self.rank > 1 else axis})"

    def packed(self) -> str | None:
        return f"{self.x}.contiguous()"

    def row_numbers(self) -> str | None:
        count = self.reach("torch.arange")
        return count and f"{count}(len({self.bare}))"

    def flat(self) -> str | None:
        return f"{self.x}.flatten()"

    def flat_samples(self) -> str | None:
        return f"{self.x}.flatten(1)"

    def averaged(self, axis: int) -> str | None:
        return f"{self.x}.mean(dim={axis})"

    def summed(self, axis: int) -> str | None:
        return f"{self.x}.sum(dim={axis})"

    def class_ids(self, axis: int) -> str | None:
        return f"{self.x}.argmax(dim={axis})" if self.rank > 1 else f"{self.x}.argmax()"

    def one_hot(self, classes: str) -> str | None:
        rows = self.call("torch.nn.functional.one_hot", classes)
        return rows and f"{rows}.float()"

    def cast(self, dtype: str) -> str | None:
        methods = {"float32": "float", "float64": "double", "float16": "half", "int64": "long", "int32": "int"}
        return f"{self.x}.{methods.get(dtype, dtype)}()"

    def dtype(self, name: str) -> str | None:
        return self.reach(f"torch.{name}")

    def beside(self, other: str) -> str | None:
        return f"{self.x}.to({other}.device)"

    def no_rows(self, sizes: Sequence[object]) -> str | None:
        empty = self.reach("torch.empty")
        return empty and f"{empty}({_listed([0, *sizes])})"


class TensorFlowSpelling(Spelling):
    PACKAGE = "tensorflow"
    USUAL_FLOAT = "float32"

    def one_number(self) -> str | None:
        return self.call("tensorflow.reduce_mean")

    def reordered(self, order: Sequence[int]) -> str | None:
        return self.call("tensorflow.transpose", *([] if self.rank == 2 else [list(order)]))

    def without_axis(self, axis: int | None) -> str | None:
        return self.call("tensorflow.squeeze", *([] if axis is None else [f"axis={axis}"]))

    def reshaped(self, sizes: Sequence[object]) -> str | None:
        return self.call("tensorflow.reshape", f"[{_listed(sizes)}]")

    def shaped_like(self, other: str) -> str | None:
        return self.call("tensorflow.reshape", f"{other}.shape")

    def flat(self) -> str | None:
        return self.reshaped([-1])

    def flat_samples(self) -> str | None:
        return None

    def averaged(self, axis: int) -> str | None:
        return self.call("tensorflow.reduce_mean", f"axis={axis}")

    def summed(self, axis: int) -> str | None:
        return self.call("tensorflow.reduce_sum", f"axis={axis}")

    def total(self) -> str | None:
        return None

    def class_ids(self, axis: int) -> str | None:
        return self.call("tensorflow.argmax", f"axis={axis}")

    def one_hot(self, classes: str) -> str | None:
        return self.call("tensorflow.one_hot", classes)

    def cast(self, dtype: str) -> str | None:
        name = self.reach(f"tensorflow.{dtype}")
        return name and self.call("tensorflow.cast", name)

    def no_rows(self, sizes: Sequence[object]) -> str | None:
        zeros = self.reach("tensorflow.zeros")
        return zeros and f"{zeros}([{_listed([0, *sizes])}])"


MISSING_LAYERS = {
    "keras": ("keras.layers.Flatten", "keras.layers.GlobalAveragePooling2D", "keras.layers.GlobalAveragePooling1D"),
    "torch": ("torch.nn.Flatten",),
}
"""The layers without settings that a model may lack, the likeliest first."""

OTHER_PATHS = {"keras": "tensorflow.keras"}
"""Another way to a package."""

_SPELLINGS: dict[str, type[Spelling] | None] = {
    "jax": JaxSpelling,
    "pandas": PandasSpelling,
    "torch": TorchSpelling,
    "tensorflow": TensorFlowSpelling,
    "keras": None,
    "python": None,
    "scipy": None,
    "PIL": None,
    "other": None,
}


def spelling_for(framework: str) -> type[Spelling] | None:
    """`None` where tensors are not changed by plain ops. A symbolic one, for one, goes through a layer."""
    return _SPELLINGS.get(framework, Spelling)
