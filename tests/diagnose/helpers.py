NUMPY = "import numpy as np"
TORCH = "import torch\nfrom torch import nn"


def run_as(notebook, cell_id, cell):
    """As a front end that names its cells runs one."""
    return notebook.run_raw(cell, cell_id=cell_id)


def run_all(notebook, *cells):
    """Runs cells up to the last, which fails, and gives its finding."""
    for cell in cells[:-1]:
        notebook.setup(cell)
    ran = notebook.run(cells[-1])
    assert ran.error is not None
    return ran.report.findings[0]


def places(finding, count):
    """The origins as (cell, line). `count` is the failing cell's."""
    return [(count if origin.in_cell else origin.cell, origin.line) for origin in finding.origins]


def take(notebook, fix, cells):
    """Does as the card says, in the same kernel. `cells` are by their execution count."""
    cells = cells | {repaired.cell: repaired.source for repaired in fix.cells}
    for count in fix.rerun:
        notebook.setup(cells[count])
