"""How tensors and models are put on a device. Only PyTorch and CuPy leave that to the user's code."""

from __future__ import annotations

import ast

from tfdebug.core.facts import Tensor
from tfdebug.libraries.spelling import Spelling

LIBRARY = "torch"
FORWARD = "forward"
"""The method that calling a model runs."""

MOVES = ("to", "cuda", "cpu")
"""The methods that change the device of all that a model has registered."""
CASTS = {"to": None, "half": "float16", "bfloat16": "bfloat16", "float": "float32", "double": "float64"}
"""Those that change the dtype, each with the one that its name says."""
RETURN_THEIR_MODEL = (*MOVES, *CASTS, "eval", "train")

PARAMETER = "torch.nn.Parameter"

_CONTAINERS: dict[type, str] = {ast.List: "List", ast.ListComp: "List", ast.Dict: "Dict", ast.DictComp: "Dict"}


def registering_container(plain: ast.expr, *, of_layers: bool) -> str | None:
    """The path of the class through which a model knows of the items of a plain list or dict."""
    kind = _CONTAINERS.get(type(plain))
    return kind and f"torch.nn.{'Module' if of_layers else 'Parameter'}{kind}"


def is_parameter(value: ast.expr) -> bool:
    callee = value.func if isinstance(value, ast.Call) else None
    return PARAMETER.rpartition(".")[2] in (getattr(callee, "attr", None), getattr(callee, "id", None))


def is_trained(value: ast.expr) -> bool:
    return any(isinstance(part, ast.keyword) and part.arg == "requires_grad" for part in ast.walk(value))


def as_buffer(model: str, name: str, value: str) -> str:
    """It stays out of the model's checkpoints, as it did before."""
    return f'{model}.register_buffer("{name}", {value}, persistent=False)'


def moved(code: str, device: str | None) -> str:
    """Without code for a device, to the current GPU."""
    return f"{code}.to({device})" if device else f"{code}.cuda()"


def on_host(code: str, tensor: Tensor) -> str:
    """Fit for NumPy, which takes no tensor that has a gradient."""
    if tensor.framework == "cupy":
        return f"{code}.get()"
    may_have_a_gradient = tensor.is_float and not code.endswith(".detach()")
    return f"{code}.detach().cpu()" if may_have_a_gradient else f"{code}.cpu()"


def each_on_host(code: str, item: Tensor) -> str:
    return f"[{on_host('each', item) if item.rank else 'each.item()'} for each in {code}]"


def from_numpy(array: Spelling, library: str, device: str | None) -> str | None:
    if library == "cupy":
        return array.call("cupy.asarray")
    return array.call("torch.as_tensor", f"device={device or repr('cuda')}") if library == LIBRARY else None


def device_of_tensor(code: str) -> str:
    return f"{code}.device"


def device_of_model(code: str) -> str:
    return f"next({code}.parameters()).device"
