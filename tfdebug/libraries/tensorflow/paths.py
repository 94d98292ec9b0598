"""Short ways to write the keys of TensorFlow's tables."""

from __future__ import annotations

from tfdebug.libraries.base import Table
from tfdebug.rules.dialects import Dialect

TF = Dialect.TENSORFLOW


def under(module: str, rows: Table) -> Table:
    """The rows, with each name put in a module of `tensorflow`, or in the package itself."""
    prefix = f"tensorflow.{module}." if module else "tensorflow."
    return {" ".join(prefix + name for name in names.split()): row for names, row in rows.items()}
