"""Checks a table row against the real framework: the same verdict, and the same shape and dtype.

    agree_function("numpy.sum", np.ones((2, 3)), axis=1)
    agree_method(torch.ones(2, 3), "view", -1, 2)
    agree(row, layer, x, receiver=layer)

Each returns an `Outcome`. A row that gives no verdict fails, unless `abstain=True` is passed.
"""

import functools
import operator
import warnings
from dataclasses import dataclass

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Opaque, Tensor
from tfdebug.core.report import Finding
from tfdebug.libraries import registry
from tfdebug.libraries.base import Op
from tfdebug.libraries.describe import describe

NO_RECEIVER = object()


@dataclass
class Outcome:
    accepted: bool
    """Whether the framework ran the call."""
    predicted: object = None
    finding: Finding | None = None


def random_shape(rng, ranks=(0, 1, 2, 3), sizes=(1, 2, 3)):
    """`rng` is a `random.Random`. Few sizes, so that valid and invalid calls are both common."""
    return tuple(rng.choice(sizes) for _ in range(rng.choice(ranks)))


def agree(row, call, *args, receiver=NO_RECEIVER, abstain=False, **kwargs):
    """Compare `call(*args, **kwargs)` with the row. A `receiver` goes to the row alone, as its first argument."""
    op = row if isinstance(row, Op) else Op(row)
    fact = functools.partial(describe, read_values=op.reads_values)
    facts = [fact(arg) for arg in (args if receiver is NO_RECEIVER else (receiver, *args))]
    keywords = {name: fact(value) for name, value in kwargs.items()}
    label = f"{getattr(call, '__name__', call)}{facts} {keywords}"
    outcome, actual, refusal = Outcome(True, Opaque()), None, None
    try:
        outcome.predicted = op.apply(facts, keywords)
    except ShapeError as error:
        outcome.finding = error.finding
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            actual = call(*args, **kwargs)
    except Exception as error:
        outcome.accepted, refusal = False, error

    if outcome.finding is not None:
        rejected = outcome.finding.severity == "error"
        assert rejected != outcome.accepted, f"{label}: the rule says {outcome.finding}, the framework {refusal!r}"
    elif isinstance(outcome.predicted, Opaque):
        assert abstain, f"{label}: no verdict"
    else:
        assert outcome.accepted, f"{label}: the rule accepts, the framework says {refusal!r}"
        if actual is not None and not op.updates_receiver:
            assert_predicts(outcome.predicted, describe(actual), label)
    return outcome


def assert_predicts(predicted, actual, label):
    """An unknown size or dtype is no claim."""
    if isinstance(predicted, tuple | list):
        assert isinstance(actual, tuple | list) and len(predicted) == len(actual), f"{label}: {predicted} != {actual}"
        for pair in zip(predicted, actual, strict=True):
            assert_predicts(*pair, label)
    elif isinstance(predicted, Tensor) and isinstance(actual, Tensor):
        sizes = zip(predicted.shape, actual.shape, strict=False)
        fits = predicted.rank == actual.rank and all(None in pair or pair[0] == pair[1] for pair in sizes)
        assert fits and predicted.dtype in (None, actual.dtype), f"{label}: predicted {predicted}, got {actual}"
    elif isinstance(predicted, Tensor):
        assert predicted.shape == () and isinstance(actual, int | float), f"{label}: {predicted} != {actual}"
    elif predicted is not None and not isinstance(predicted, Opaque):
        assert predicted == actual, f"{label}: predicted {predicted}, got {actual}"


def agree_function(path, *args, **kwargs):
    function = registry.resolve(path)
    return agree(registry.index().functions[id(function)][1], function, *args, **kwargs)


def agree_method(tensor, name, *args, **kwargs):
    """Also an operator, by its method's name."""
    row = registry.rows(describe(tensor).framework, "methods")[name]
    if name.startswith("__"):
        return agree(row, getattr(operator, name), tensor, *args, **kwargs)
    return agree(row, getattr(tensor, name), *args, receiver=tensor, **kwargs)


def agree_attribute(tensor, name, **kwargs):
    row = registry.rows(describe(tensor).framework, "attributes")[name]
    return agree(row, operator.attrgetter(name), tensor, **kwargs)


def agree_layer(layer, *args, **kwargs):
    fact = describe(layer)
    return agree(registry.rows(fact.framework, "layers")[fact.kind], layer, *args, receiver=layer, **kwargs)


def unresolved_paths(framework):
    """The paths in an adapter's tables that name nothing. The framework has to be imported."""
    paths = [*registry.rows(framework, "functions"), *registry.rows(framework, "layers")]
    return [path for path in paths if registry.resolve(path) is None]
