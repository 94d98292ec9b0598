"""Random calls of every row, with facts that mostly make no sense for it."""

import functools
import inspect
from dataclasses import replace

import numpy as np

from tfdebug.core.facts import UNSEEN, Activation, Layer, Opaque, Tensor
from tfdebug.libraries import registry

TABLES = ("functions", "methods", "attributes", "layers", "layer_methods")
WORDS = (
    *("float32", "int64", "cpu", "cuda", "same", "valid", "none", "mean", "softmax", "sigmoid", "mse", "concat"),
    *("sparse_categorical_crossentropy", "bilinear", "channels_first", "NCHW", "full", "clip", "xy", "age", "b"),
    *("ij,jk->ik", "...i->...", "b c -> c b", "b (c d) -> b c d", ",", ""),
)
DTYPES = ("float32", "float32", "float32", "float64", "int64", "int64", "uint8", "bool", "object", "str", None)
FLAG_OR_NUMBER = (0, 1, 1, 2, 2, 3, 3, 4, -1, -1, -2, 7, True, False)


def every_row():
    """Each distinct row once, as (library, table, name, op)."""
    found = {}
    for library in dict.fromkeys(registry.adapter(name).name for name in registry.ADAPTERS):
        for table in TABLES:
            for name, op in registry.rows(library, table).items():
                key = (library, table, name if table == "layers" else op.rule)
                found.setdefault(key, (library, table, name, op))
    return list(found.values())


@functools.cache
def constructor_parameters(path):
    """Those of the first base class that names any."""
    for base in getattr(registry.resolve(path), "__mro__", ()):
        if inspect.isfunction(base.__init__):
            _, *parameters = inspect.signature(base.__init__).parameters.values()
            if [parameter.name for parameter in parameters] != ["args", "kwargs"]:
                return {parameter.name: parameter for parameter in parameters}
    return {}


class Nonsense:
    def __init__(self, rng, library):
        self.rng, self.library = rng, library
        self.layer_kinds = list(registry.rows(library, "layers"))

    def tensor(self, framework=None):
        rng = self.rng
        shape = tuple(
            rng.choice((1, 2, 2, 2, 3, 3, 3, 4, 0, None)) for _ in range(rng.choice((0, 1, 1, 2, 2, 2, 3, 3, 4)))
        )
        dtype = rng.choice(DTYPES)
        values = None
        if None not in shape and dtype not in (None, "object", "str") and rng.random() < 0.4:
            numbers = [rng.choice((0, 1, 2, 5, -1)) for _ in range(int(np.prod(shape)))]
            values = np.array(numbers).astype(dtype).reshape(shape)
        activation = None
        if shape and rng.random() < 0.2:
            activation = Activation(rng.choice(("linear", "softmax", "log_softmax")), rng.randrange(len(shape)))
        framework = framework or rng.choice([self.library] * 8 + ["numpy", "numpy", "pandas", "torch"])
        is_named = framework == "pandas" and len(shape) in (1, 2) and shape[-1] is not None and rng.random() < 0.7
        labels = tuple(rng.sample(("age", "b", "c", 0), shape[-1])) if is_named else None
        return Tensor(shape, dtype, framework, rng.choice((None, "cpu")), activation, values, labels=labels)

    def layer(self, kind=None, depth=0):
        """As a constructor call gives it: any facts under the parameters' names, and some left out."""
        kind = kind or self.rng.choice(self.layer_kinds)
        config = {}
        for name, parameter in constructor_parameters(kind).items():
            roll = self.rng.random()
            if parameter.kind is parameter.VAR_POSITIONAL:
                config[name] = tuple(self.part(depth) for _ in range(self.rng.randrange(3)))
            elif isinstance(parameter.default, int | float | str | tuple | None) and roll < 0.88:
                config[name] = parameter.default
            elif name == "layers" and roll < 0.8:
                config[name] = [self.part(depth) for _ in range(self.rng.randrange(4))]
            elif name == "steps" and roll < 0.8:
                config[name] = [("step", self.part(depth)) for _ in range(self.rng.randrange(4))]
            elif name.endswith(("layer", "dataset", "estimator")) and roll < 0.8:
                config[name] = self.part(depth)
            elif roll < 0.7:
                config[name] = self.rng.choice((1, 2, 2, 3, 3, 4))
            elif roll < 0.98 and parameter.kind is not parameter.VAR_KEYWORD:
                config[name] = self.fact(depth + 1)
        return Layer(kind, self.library, config)

    def part(self, depth):
        return self.layer(depth=depth + 1) if depth < 2 and self.rng.random() < 0.7 else self.fact(depth + 1)

    def fact(self, depth=0):
        rng, roll = self.rng, self.rng.random()
        if roll < 0.3:
            return self.tensor()
        if roll < 0.55:
            return rng.choice(FLAG_OR_NUMBER)
        if roll < 0.65:
            return rng.choice((tuple, list))(rng.choice(FLAG_OR_NUMBER) for _ in range(rng.randrange(4)))
        if roll < 0.73:
            return rng.choice(WORDS)
        if roll < 0.85 or depth > 1:
            return rng.choice(
                (None, None, UNSEEN, UNSEEN, Opaque("device"), 0.5, 2.0, 0.0, ..., range(3), 1j, [0.5, 1])
            )
        if roll < 0.89:
            return [self.tensor() for _ in range(rng.randrange(4))]
        if roll < 0.95:
            return rng.choice((tuple, list))(self.fact(depth + 1) for _ in range(rng.randrange(4)))
        if roll < 0.97:
            return slice(*(rng.choice((None, self.fact(depth + 1))) for _ in range(3)))
        if roll < 0.985 or not self.layer_kinds:
            return {key: self.fact(depth + 1) for key in rng.sample(("age", "b", 0), rng.randrange(3))}
        return self.layer(depth=depth + 1)

    def call(self, table, name, op, receivers=()):
        """Arguments that mostly bind. `receivers` are layers that earlier calls gave."""
        rng, args, kwargs = self.rng, [], {}
        for position, parameter in enumerate(inspect.signature(op.rule).parameters.values()):
            if parameter.kind is parameter.VAR_POSITIONAL:
                args += [self.fact() for _ in range(rng.choice((0, 0, 1, 1, 2, 3)))]
            elif parameter.kind is parameter.VAR_KEYWORD:
                if rng.random() < 0.3:
                    kwargs[rng.choice(("dtype", "axis", "size", "reduction", "weight", "c", "device"))] = self.fact()
            elif parameter.default is parameter.empty:
                args.append(self.tensor() if rng.random() < (0.8, 0.6, 0.3)[min(position, 2)] else self.fact())
            elif rng.random() < 0.3:
                kwargs[parameter.name] = self.fact()
        if rng.random() < 0.02:
            kwargs["unheard_of"] = 1
        if table == "layers":
            args[:1] = [self.layer(name)]
        elif table == "layer_methods":
            args[:1] = [rng.choice(receivers) if receivers and rng.random() < 0.7 else self.layer()]
        elif table != "functions":
            args[:1] = [self.tensor(self.library)]
            if name.startswith("__") and not name.endswith(("item__", "attr__")) and rng.random() < 0.3:
                args.reverse()  # a reflected operator
        elif len(args) > 1 and rng.random() < 0.1:
            rng.shuffle(args)
        return [replace(arg, name="x") if isinstance(arg, Tensor) else arg for arg in args], kwargs
