"""Runs the text of a file, traced or plain."""

import ast
import warnings

from tests.capture import spies
from tfdebug.core.sources import Source, Sources
from tfdebug.diagnose.investigation import Investigation

HEAD = "import numpy as np, sys\nlog = []\n"


def shapes_in(report):
    return {tuple(result.shape or ()) for step in report.steps for result in step.results}


def parsed(text):
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        return ast.parse(text)


def run(path, namespace, *, traced, by_statement=False):
    """Gives the exception, if any, and the report of a traced run. IPython compiles a cell statement by statement."""
    source = Source(path.read_text(encoding="utf-8"), file=str(path))
    sources = Sources(current=source)
    sources.by_filename[spies.__file__] = None  # as if it were a library
    investigation = Investigation(sources)
    tree = (investigation.rewrite(source, namespace) if traced else None) or parsed(source.text)
    units = [ast.Module([statement], []) for statement in tree.body] if by_statement else [tree]
    error = None
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            compiled = [compile(unit, str(path), "exec", dont_inherit=True) for unit in units]
        for code in compiled:
            exec(code, namespace)
    except BaseException as raised:
        error = raised
    return error, investigation.conclude(error) if traced else None
