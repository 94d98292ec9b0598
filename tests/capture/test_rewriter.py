"""Generated programs must do the same, traced and plain. Set TFDEBUG_SEEDS=1000:3000 to try others."""

import ast
import gc
import itertools
import os
import re
import sys
import warnings
from types import FunctionType

import numpy as np
import pytest

from tests.capture import spies
from tests.capture.programs import program
from tests.capture.running import run
from tests.capture.spies import World, show
from tests.notebook import Notebook
from tfdebug.capture.rewrite import HUB
from tfdebug.core import sources

SEEDS = range(*map(int, os.environ.get("TFDEBUG_SEEDS", "0:36").split(":")))


def functions_in(namespace):
    members = [member for value in namespace.values() if type(value) is type for member in vars(value).values()]
    inner = [member.__func__ for member in members if type(member) in (classmethod, staticmethod)]
    return [value for value in (*namespace.values(), *members, *inner) if type(value) is FunctionType]


def ends_in_any_order(events):
    """Which of two objects that die together goes first is up to the compiler's peephole pass."""
    for is_end, together in itertools.groupby(events, lambda event: event[0] == "del"):
        yield from (sorted if is_end else list)(together)


def outcome(path, seed, *, traced):
    world = World(seed)
    namespace = {"__name__": "generated", **world.names()}
    np.random.seed(seed)
    gc.disable()  # it would end an object's life at a moment that depends on how much was allocated
    try:
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("default" if seed % 2 else "always")
            by_statement = seed % 3 == 0
            error, report = run(path, namespace, traced=traced, by_statement=by_statement)
        events = list(ends_in_any_order(world.events))
    finally:
        gc.enable()
    assert not [function for function in functions_in(namespace) if HUB in function.__code__.co_names]
    seen = {
        "events": events,
        "error": show(error),
        "warnings": [(str(w.message), w.category, w.filename, w.lineno) for w in warned],
        "namespace": {name: show(value) for name, value in namespace.items() if not name.startswith("__")},
        "names": list(namespace),
        "docstring": namespace.get("__doc__"),
        "random": np.random.random(),
    }
    return seen, report, world.tapped


def written(folder, seed):
    path = folder / f"program_{seed}.py"
    path.write_text(program(seed), encoding="utf-8")
    return path


@pytest.mark.parametrize("seed", SEEDS)
def test_a_program_does_the_same_traced_and_plain(seed, tmp_path):
    path = written(tmp_path, seed)
    (plain, _, _), (traced, report, tapped) = outcome(path, seed, traced=False), outcome(path, seed, traced=True)
    assert report.internal_errors == []
    assert report.steps and "<module>" in tapped
    assert not re.search("stopped|has changed|too deeply", " ".join(report.notes))
    for aspect in plain:
        assert traced[aspect] == plain[aspect], f"{aspect} of {path}"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS[::10])
def test_a_program_does_the_same_as_a_traced_cell(seed, monkeypatch):
    notebook, seen = Notebook(), []
    is_users = sources.is_users_file
    monkeypatch.setattr(sources, "is_users_file", lambda name: name != spies.__file__ and is_users(name))
    for header in ("# plain\n", "%%tfcheck\n"):
        notebook.clear()
        world = World(seed)
        notebook.shell.user_ns.update(world.names())
        np.random.seed(seed)
        ran = notebook.run_raw(header + program(seed) + "pass")
        seen.append((type(ran.error), [event for event in world.events if event[0] != "del"]))
    assert "<module>" in world.tapped
    assert seen[0] == seen[1]


def test_the_programs_reach_tapped_functions_and_sampled_loops(tmp_path):
    wanted = {"f", "run", "<lambda>", "sampled"}
    for seed in SEEDS:
        _, report, tapped = outcome(written(tmp_path, seed), seed, traced=True)
        wanted -= tapped | {word for note in report.notes for word in re.findall(r"\w+", note)}
        if not wanted:
            break
    assert wanted == set()


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_the_programs_hold_every_kind_of_syntax():
    families = ast.stmt, ast.expr, ast.pattern, ast.operator, ast.unaryop, ast.boolop, ast.cmpop
    families += (ast.type_param,) if sys.version_info >= (3, 12) else ()
    kinds = {kind for family in families for kind in family.__subclasses__() if kind.__module__ in ("ast", "_ast")}
    for seed in SEEDS:
        kinds -= {type(site) for site in ast.walk(ast.parse(program(seed)))}
    assert kinds == set()
