"""Traced code runs as written, in the places that generated programs do not reach. Each program fills `log`."""

import gc

import pytest

from tests.capture.running import HEAD, run, shapes_in

USES = """
def take(value, *rest, **named):
    kept = [value, {"key": value}, (value, np.ones(2))]
    return value
for thing in things:
    take(thing, thing, name=thing)
    holder = types.SimpleNamespace(thing=thing)
    alias = holder.thing if holder else thing
    for item in [(np.ones(2), thing)] * 40:
        [take(part) for part in item]
    for attempt in (lambda: thing(np.ones(3)), lambda: thing.method(np.ones(3)), lambda: thing.append(1)):
        try:
            attempt()
        except Exception as error:
            log.append(type(error))
def fail(value):
    return np.ones(2) + np.ones(3), value
fail(things[-1])
"""
SPECIAL = "getattr getattribute eq ne len hash bool iter repr index array contains getitem"
PROPERTIES = "__class__ __dict__ __module__ __name__ __wrapped__ __self__ shape dtype _modules"


@pytest.mark.parametrize("base", ["object", "list", "dict", "tuple", "int", "np.int64", "np.float32", "Array"])
@pytest.mark.parametrize("ending", ["raise RuntimeError(name)", "raise AttributeError(name)"])
def test_no_special_method_or_property_of_the_users_is_run(compare, base, ending):
    setup = f"""
import types
class Array(np.ndarray):
    def __new__(cls): return np.ones(3).view(cls)
def logs(name):
    def method(*args, **kwargs):
        log.append(name)
        {ending}
    return method
members = {{f"__{{name}}__": logs(name) for name in "{SPECIAL} int".split()}}
members |= {{name: property(logs(name)) for name in "{PROPERTIES}".split()}}
members |= {{"__call__": lambda self, x: x, "method": lambda self, x: x}}
fewer = {{name: member for name, member in members.items() if "getattr" not in name}}
things = [type("Odd", ({base},), chosen)() for chosen in (members, fewer)]
"""
    _, report = compare(setup + USES, ValueError)
    assert [finding.kind for finding in report.findings] == ["dim-mismatch"]


def test_a_class_with_its_own_equality_is_not_compared_or_hashed(compare):
    setup = """
import types
class Meta(type):
    def __eq__(cls, other): log.append("eq"); return cls is other
    def __getattr__(cls, name): log.append(name); raise AttributeError(name)
    def __len__(cls): log.append("len"); return 0
class Odd(metaclass=Meta):
    def __init__(self, *args): pass
    def method(self, x): return x
things = [Odd, Odd()]
"""
    compare(setup + USES, ValueError)


def test_mocks_and_proxies_see_only_the_users_calls(compare):
    setup = """
import functools, types, weakref
from unittest import mock
class Lazy:
    __class__ = property(lambda self: log.append("woken") or np.ndarray)
    def __getattr__(self, name): log.append(name); return getattr(np.ones(3), name)
    def __call__(self, *args): return 1
class Gone: pass
alive = Lazy()
mocks = [mock.MagicMock(), mock.Mock(spec=np.ndarray), mock.create_autospec(lambda x: x)]
things = [*mocks, weakref.proxy(alive), weakref.proxy(Gone())]
things += [types.MethodType(alive, 1), functools.partial(alive), alive]
"""
    log, _ = compare(setup + USES.replace("fail(things[-1])", "log += [len(each.mock_calls) for each in mocks]"))
    assert log[-3:] == [3, 1, 1]


def test_no_hook_of_a_torch_subclass_or_mode_is_run(compare):
    log, _ = compare("""
        import torch
        class Logged(torch.Tensor):
            @classmethod
            def __torch_function__(cls, function, types, args=(), kwargs=None):
                log.append(function.__name__)
                return super().__torch_function__(function, types, args, kwargs)
        class Mode(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, function, types, args=(), kwargs=None):
                log.append(function.__name__)
                return function(*args, **kwargs or {})
        def step(x): return x + 1
        plain = torch.ones(3)
        for batch in [(plain.as_subclass(Logged), 0)] * 40: step(batch[0])
        with Mode():
            for batch in [(plain, 0)] * 40: step(batch[0])
    """)
    assert log == ["add"] * 80


def test_objects_end_when_they_would_and_keep_their_reference_counts(compare):
    log, _ = compare("""
        import gc, weakref
        gc.disable()
        class Model:
            def __init__(self, name): self.name, self.weights = name, np.ones(3)
            def __call__(self, x): return x * self.weights
            def __del__(self): log.append(self.name)
        def counts(x):
            grown = np.ones(3)
            grown.resize(5)  # refuses an array that anything else refers to
            return sys.getrefcount([x][0]), weakref.getweakrefcount(x), grown
        try:
            log.append((Model("temporary")(np.ones(3)), log.append("after"), weakref.ref(Model("weak"))()))
            for turn in range(40):
                x = np.ones(3)
                log += [counts(x), sys.getrefcount(x)]
                model = Model(turn)
                watcher = weakref.ref(x)
                x = (lambda kept=x: 0)()
                log.append(watcher())
            del model
            log.append("end")
        finally:
            gc.enable()
    """)
    assert log[:2] == ["temporary", "after"]


def test_a_failure_leaves_no_array_to_the_garbage_collector(tmp_path):
    path = tmp_path / "failing.py"
    path.write_text(
        HEAD + "import weakref\ndef f():\n x = np.ones(2)\n log.append(weakref.ref(x))\n x + np.ones(3)\nf()\n"
    )
    namespace = {}
    gc.disable()
    try:
        error, report = run(path, namespace, traced=True)
        error.__traceback__ = None
        assert report.findings and namespace["log"][0]() is None
    finally:
        gc.enable()


def test_recursion_goes_as_deep_as_it_would(compare):
    log, _ = compare("""
        def down(x, n):
            try:
                return down(x[:], n + 1)
            except RecursionError:
                return n
        log.append(down(np.ones(3), 0))
        def endless(x): return endless(x + 1)
        endless(np.ones(3))
    """, RecursionError)  # fmt: skip
    assert log[0] > 500


@pytest.mark.parametrize("room", [8, 10, 13, 17, 22, 30, 45])
def test_code_with_little_room_on_the_stack_still_runs(compare, room):
    log, _ = compare(f"""
        def down(x, n):
            for item in [(x, x)] * 5:
                x = x + 1
            return down(x, n - 1) if n else x
        limit = sys.getrecursionlimit()
        def free(n):
            try:
                return free(n + 1)
            except RecursionError:
                return n
        sys.setrecursionlimit(limit - free(0) + {room})
        try:
            log.append(down(np.zeros(2), {room} - 4))
        finally:
            sys.setrecursionlimit(limit)
    """)
    assert log[0][0] == 5 * (room - 3)


def test_debuggers_and_frame_readers_see_the_users_lines_and_variables(compare):
    log, _ = compare("""
        import inspect
        def caller():
            frame = sys._getframe(1)
            return frame.f_code.co_qualname, frame.f_lineno, dict(frame.f_locals), frame.f_back.f_code.co_name
        def work(x, *rest):
            y = x + 1
            for turn in range(2):
                y = y * 2
            return caller(), inspect.stack()[0].code_context, str(inspect.signature(work))
        lines = set()
        def tracer(frame, event, _):
            if frame.f_code.co_name == "work":
                lines.add(frame.f_lineno)
                return tracer
        before = sys.gettrace()
        sys.settrace(tracer)
        log += [work(np.ones(2)), sys.gettrace() is tracer]
        sys.settrace(before)
        log.append(sorted(lines))
    """)
    assert len(log[-1]) == 5


def test_functions_without_source_or_with_other_builtins_run(compare):
    log, _ = compare("""
        import dataclasses, types
        exec("def made(x): return x + 1")
        exec(compile("def misplaced(x): return x + 2", sys._getframe().f_code.co_filename, "exec"))
        def plain(x): return x + 3
        walled = types.FunctionType(plain.__code__, {"__builtins__": {}})
        def renamed(x): return x + 4
        renamed.__code__ = renamed.__code__.replace(co_name="other")
        def patches_itself(x):
            patches_itself.__code__ = plain.__code__
            return x
        Point = dataclasses.make_dataclass("Point", ["x"])
        log += [made(1), misplaced(1), walled(1), renamed(1), eval("lambda x: x")(6), Point(7).x]
        log += [patches_itself(8), patches_itself(6)]
    """)
    assert log == [2, 3, 4, 5, 6, 7, 8, 9]


def test_functions_made_while_tracing_pickle_and_have_their_own_code(compare):
    log, _ = compare("""
        import copy, inspect, marshal, pickle
        def make(n):
            def inner(x): return x + n
            return inner
        class Model:
            def __call__(self, x):
                return marshal.loads(marshal.dumps(Model.__call__.__code__)), pickle.dumps(self), copy.deepcopy(make)
        log += [Model()(1), pickle.loads(pickle.dumps(make)) is make, inspect.getsource(make(1))]
        log += [make(1), make(1).__code__ is next(map(make, [1])).__code__]
        log[0] = log[0][0].co_names, *log[0][1:]
    """)
    assert log[-1] is True


def test_decorated_functions_run_once_and_are_seen_into(compare):
    log, report = compare("""
        import contextlib, functools
        def logged(function):
            @functools.wraps(function)
            def wrapper(*args):
                log.append(function.__name__)
                return function(*args)
            return wrapper
        @logged
        @logged
        def grow(x): return np.concatenate([x, x])[1:]
        @functools.cache
        def cached(n): log.append(n); return n
        @contextlib.contextmanager
        def managed(): yield log.append("in")
        @managed()
        def inside(x): return x
        class Holder:
            @functools.cached_property
            def value(self): log.append("value"); return np.ones(3)
            @functools.singledispatchmethod
            def take(self, x): return x
        holder = Holder()
        inside(holder.take(grow(holder.value + holder.value))), cached(1), cached(1)
    """)
    assert log == ["value", "grow", "grow", "in", 1]
    assert (6,) in shapes_in(report)


def test_a_warning_that_python_shows_once_is_shown_once(compare):
    compare("""
        import warnings
        def first(): return 1
        def second(): return 2
        for function in (first, second, first):
            warnings.warn("once")
            function()
    """)


def test_a_file_is_not_said_to_have_changed_for_a_class_body_or_a_lambda_on_two_lines(compare):
    text = """
        flip = lambda x: (x + x
            ).T
        log.append((lambda: lambda x: x[1:])()(flip(np.ones((2, 3)))))
        class Broken:
            size = np.ones(2) + np.ones(3)
    """
    _, report = compare(text, ValueError)
    assert report.notes == [] and (2, 2) in shapes_in(report)


def nested_loops(depth, indent):
    return "".join(f"{' ' * (indent + level)}for _ in 'a':\n" for level in range(depth)) + " " * (indent + depth)


LARGE = {
    "list": "y = [" + "-1.5, " * 11_000 + "]",
    "table": "y = np.array([" + "[1, 2, 3], " * 1_000 + "])",
    "dict": "y = {" + "".join(f"'k{n}': x, " for n in range(300)) + "}",
    "string": "y = '" + "é" * 1_000_000 + "'",
    "integer": "y = 0x" + "f" * 20_000 + " % 7",
    "sum": "y = x" + " + x" * 150,
    "longer sum": "y = x" + " + x" * 280,
    "longest sum": "y = x" + " + x" * 900,
    "sum in a function": "def f(): return x" + " + x" * 900 + "\ny = f()",
    "chain": "y = x" + ".copy()" * 120,
    "brackets": "y = " + "abs(" * 150 + "x" + ")" * 150,
    "branches": "if x is None: pass\n" + "elif x is None: pass\n" * 400 + "else: y = x",
    "loops": nested_loops(20, 0) + "y = x",
    "loops in a function": "def f():\n" + nested_loops(20, 1) + "y = x\n return y\ny = f()",
    "list that holds itself": "y = []\ny += [y] * 2\nfor item in y: len(item)\ny = len(y)",
}


@pytest.mark.parametrize("name", LARGE)
def test_huge_literals_and_long_expressions_give_their_values(compare, name):
    log, _ = compare(f"x = np.ones(2)\n{LARGE[name]}\nlog.append(y)\n")
    assert len(log) == 1


@pytest.mark.parametrize(
    "text", ["x = *log", "for x in *log: pass", "x = 1\nglobal x", "for _ in log:\n x = 1\n global x", "return 1"]
)
def test_code_that_python_refuses_is_refused(tmp_path, text):
    path = tmp_path / "refused.py"
    path.write_text(HEAD + text)
    (plain, _), (traced, report) = run(path, {}, traced=False), run(path, {}, traced=True)
    assert (type(traced), str(traced), report.internal_errors) == (SyntaxError, str(plain), [])
