"""The rows for `numpy.random`, its generators, and their copies in CuPy and Dask."""

from __future__ import annotations

from typing import Any

from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.libraries.base import Rule
from tfdebug.rules.arguments import as_shape, operand, unlabelled
from tfdebug.rules.arrays import creation, linalg, reduce
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import bind

_PARAMETERS = {
    "normal laplace logistic gumbel": ("loc", "scale"),
    "lognormal": ("mean", "sigma"),
    "uniform": ("low", "high"),
    "exponential rayleigh": ("scale",),
    "beta": ("a", "b"),
    "gamma": ("shape", "scale"),
    "chisquare standard_t": ("df",),
    "poisson": ("lam",),
    "binomial": ("n", "p"),
    "geometric": ("p",),
    "random random_sample standard_normal standard_exponential standard_cauchy": (),
    "randint integers": ("low", "high"),
}
_GIVES_INTEGERS = frozenset({"poisson", "binomial", "geometric", "randint", "integers"})
_ONLY_ON_GENERATORS = frozenset({"integers", "permuted"})


def _distribution(name: str, parameters: tuple[str, ...], dialect: Dialect) -> Rule:
    def row(*args: Fact, **kwargs: Fact) -> Tensor:
        given = dict(zip((*parameters, "size", "dtype"), args, strict=False)) | kwargs
        dtype = given.get("dtype", "int64" if name in _GIVES_INTEGERS else "float64")
        return creation.sample(name, [given.get(each) for each in parameters], given.get("size"), dtype, dialect)

    return row


def _rows(d: Dialect, *, legacy: bool) -> dict[str, Rule]:
    def vectors(first: Fact, size: Fact, dtype: str) -> Fact:
        vector = operand(first)
        shape = () if size is None else as_shape(size, "random")
        return Tensor((*shape, *vector.shape), dtype, str(d)) if vector.rank == 1 else UNSEEN

    def multivariate_normal(mean: Fact, cov: Fact, size: Fact = None, **_: Fact) -> Fact:
        centre = operand(unlabelled(mean), "mean")
        if not isinstance(cov, Opaque):
            linalg.require_covariance("multivariate_normal", centre, operand(unlabelled(cov), "cov"))
        return vectors(centre, size, "float64")

    return {
        **{name: _distribution(name, given, d) for names, given in _PARAMETERS.items() for name in names.split()},
        "rand": lambda *sizes: creation.from_sizes("rand", sizes, d),
        "randn": lambda *sizes: creation.from_sizes("randn", sizes, d),
        "choice": lambda a, size=None, replace=True, p=None, axis=0, **_: creation.choice(
            unlabelled(a), size, replace, unlabelled(p), None if legacy else axis, d
        ),
        "permutation": lambda x, axis=0: creation.permutation(unlabelled(x), d),
        "permuted": lambda x, *, axis=None: reduce.along("permuted", x, axis, d),
        "multivariate_normal": multivariate_normal,
        "dirichlet": lambda alpha, size=None: vectors(alpha, size, "float64"),
        "multinomial": lambda n, pvals, size=None: vectors(pvals, size, "int64") if isinstance(n, int) else UNSEEN,
    }


def function_rows(dialect: Dialect) -> dict[str, Rule]:
    """By their names within the library, such as `random.normal`."""
    rows = _rows(dialect, legacy=True)
    return {f"random.{name}": row for name, row in rows.items() if name not in _ONLY_ON_GENERATORS}


def generator_classes(module: str) -> dict[str, Rule]:
    """A generator is listed as a layer so that its methods have rows. It is never called itself."""
    return {f"{module}.random.Generator {module}.random.RandomState": lambda *_, **__: UNSEEN}


def generator_methods(dialect: Dialect) -> dict[str, Rule]:
    legacy, modern = _rows(dialect, legacy=True), _rows(dialect, legacy=False)

    def method(name: str) -> Rule:
        def row(generator: Layer, *args: Any, **kwargs: Any) -> Fact:
            return bind((legacy if generator.kind.endswith("RandomState") else modern)[name], args, kwargs)

        return row

    return {name: method(name) for name in modern}
