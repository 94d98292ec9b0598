"""One library's array is used as if it were another's."""

from __future__ import annotations

import sys

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.ways_out import Converted
from tfdebug.libraries import registry
from tfdebug.rules.arrays.containers import not_an_array

TO_PYTORCH = Converted("torch.as_tensor", "torch.float32")
_OF_ANY_ARRAY = ("shape", "ndim", "dtype", "device")
_WRAP_AN_ARRAY = ("pandas", "scipy", "PIL")
_IN_WORDS = {"numpy": "a NumPy array", "torch": "a PyTorch tensor", "tensorflow": "a TensorFlow tensor"}


def has_attribute(library: str, attribute: str) -> bool:
    if library not in registry.ADAPTERS:
        return False
    return attribute in (*_OF_ANY_ARRAY, *registry.rows(library, "methods"), *registry.rows(library, "attributes"))


def comes_in_arrays(layer: Layer) -> bool:
    return registry.adapter(layer.framework).fills_arrays


def require_attribute(x: Fact, attribute: str, lacking: str) -> Fact:
    """`lacking` is the library whose array was found not to have it."""
    if isinstance(x, Layer) and comes_in_arrays(x) and has_attribute(x.framework, attribute):
        return registry.rows(x.framework, "layer_methods")["__getitem__"].apply([x], {})
    if not isinstance(x, Tensor):
        return UNSEEN
    if x.framework != lacking:
        return ACCEPTED if has_attribute(x.framework, attribute) else UNSEEN
    x = x.called("input")
    if lacking in _WRAP_AN_ARRAY and has_attribute("numpy", attribute):
        if attribute == "__getitem__":
            raise not_an_array(x, "index", "and so takes no index")
        raise not_an_array(x, attribute, f"and so has no `{attribute}`")
    if lacking == "numpy" and "torch" in sys.modules and has_attribute("torch", attribute):
        advice = f"If `{x.name}` is meant to be a tensor by now, convert it with `torch.as_tensor`."
        raise ShapeError(_of_another(x, attribute, "torch", advice))
    if lacking in ("torch", "tensorflow") and has_attribute("numpy", attribute):
        advice = f"Use this library's own function for that, or take the array of `{x.name}` with `.numpy()`."
        raise ShapeError(_of_another(x, attribute, "numpy", advice))
    return UNSEEN


def _of_another(x: Tensor, attribute: str, library: str, advice: str) -> Finding:
    summary = f"`{x.name}` is {_IN_WORDS[x.framework]}, but `{attribute}` belongs to {_IN_WORDS[library]}"
    finding = Finding(Kind.BAD_ARGUMENT, attribute, summary, [x.operand()], advice=[advice])
    if library == "torch" and attribute not in ("numpy", "detach", "cpu"):  # these were to make it an array
        finding.ways_out = [TO_PYTORCH]
    return finding


def require_a_method(x: Fact, attribute: str, lacking: str) -> Fact:
    """For `x.size(0)` and `x.shape(0)`."""
    if not isinstance(x, Tensor) or attribute not in ("size", "shape"):
        return UNSEEN
    if x.framework != lacking:
        return ACCEPTED if (x.framework, attribute) == ("torch", "size") else UNSEEN
    x = x.called("input")
    raise ShapeError(
        Finding(
            Kind.BAD_ARGUMENT,
            attribute,
            f"the `{attribute}` of `{x.name}` is no method, and cannot be called",
            [x.operand()],
            notes=["Only a PyTorch tensor's `size` is a method."] if attribute == "size" else [],
            advice=["The size of one axis is written with square brackets, as in `.shape[0]`."],
        )
    )
