import json
import subprocess
import tarfile
import textwrap
import zipfile
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from tests.cli.command import BROKEN, SILENT, write
from tests.cli.terminal import use_the_magic
from tfdebug import __version__

REPOSITORY = Path(__file__).parents[2]
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
WIDGETS = ["gather", "concat", "add_n", "loss", "flow", "matmul", "reshape"]
SETUP = "%load_ext tfdebug\nimport numpy as np, tfdebug\nfrom tfdebug import widgets"
SOUND = "assert tfdebug.last_report().internal_errors == [], tfdebug.last_report().internal_errors"


def run_cells(environment, folder, *cells):
    """Each cell's outputs, and the state of the widgets, from a real kernel of that environment."""
    argv = [str(environment.python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    write(folder, {"kernels/clean/kernel.json": json.dumps({"argv": argv, "language": "python"})})
    specs = KernelSpecManager(kernel_dirs=[str(folder / "kernels")])
    sources = [SETUP, *(source for cell in cells for source in (cell, SOUND))]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    manager = AsyncKernelManager(kernel_name="clean", kernel_spec_manager=specs)
    NotebookClient(notebook, manager, allow_errors=True, timeout=300).execute(cwd=folder, cleanup_kc=True)
    assert [output for cell in notebook.cells[::2] for output in cell.outputs] == []
    state = notebook.metadata.get("widgets", {}).get("application/vnd.jupyter.widget-state+json", {}).get("state")
    return [cell.outputs for cell in notebook.cells[1::2]], state


def shown(outputs, mime="text/plain"):
    return "\n".join(output.data.get(mime, "") for output in outputs if "data" in output)


def errors(outputs):
    return [output.ename for output in outputs if output.output_type == "error"]


def test_the_sdist_and_the_wheel_hold_the_whole_package_and_the_course(dist):
    def files(pattern):
        found = (path for path in REPOSITORY.glob(pattern) if path.is_file() and "__pycache__" not in path.parts)
        return {path.relative_to(REPOSITORY).as_posix() for path in found}

    package, course = files("tfdebug/**/*"), files("notebooks/*.ipynb")
    with tarfile.open(*dist.glob("*.tar.gz")) as sdist, zipfile.ZipFile(*dist.glob("*.whl")) as wheel:
        in_sdist = {name.partition("/")[2] for name in sdist.getnames()}
        in_wheel = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert package | course <= in_sdist
    for_jupyterlab = f"tfdebug-{__version__}.data/data/share/jupyter/labextensions/tfdebug"
    extension = {name.replace("tfdebug/labextension", for_jupyterlab) for name in files("tfdebug/labextension/*")}
    assert in_wheel == package | extension | {f"tfdebug/{name}" for name in course}
    for name in ("py.typed", "ops/kernels/concat.cu", "widgets/common/picture.js", "notebooks/01_tour.ipynb"):
        assert f"tfdebug/{name}" in in_wheel


def test_installing_on_colabs_versions_upgrades_nothing(oldest):
    versions = oldest.versions()
    assert versions == {**oldest.versions_before, "tfdebug": versions["tfdebug"]}
    assert [versions[name] for name in ("ipython", "ipykernel", "ipywidgets")] == ["7.34.0", "6.17.0", "7.7.0"]


def test_the_installed_version_is_the_packages(installed):
    assert installed.versions()["tfdebug"] == __version__


def test_numpy_is_the_only_array_library(installed):
    arrays = {"cupy", "dask", "jax", "keras", "numpy", "pandas", "scipy", "tensorflow", "torch"}
    assert {name.partition("-")[0] for name in installed.versions()} & arrays == {"numpy"}


def test_the_magic_works_in_a_kernel(installed, tmp_path):
    (broken, again, untraced, silent, timed, awaited, statement, op, _, everything), _ = run_cells(
        installed,
        tmp_path,
        f"\n%%tfcheck\n{BROKEN}",
        "%tfcheck",
        "left @ right",
        f"%%tfcheck\n{SILENT}",
        f"%%tfcheck\n%%time\n{SILENT}",
        "%%tfcheck\nimport asyncio\nawait asyncio.sleep(0)\nleft.T;",
        "%tfcheck left.sum(axis=0)",
        "tfdebug.gather_nd(left, [[0, 7]])",
        "%tfcheck on",
        SILENT,
    )
    assert errors(broken) == errors(untraced) == ["ValueError"]
    for outputs in (broken, again):
        headline = shown(outputs).splitlines()[0]
        assert headline.startswith("concat: `left` and `right` differ on axis 1") and headline.endswith("line 6")
        assert "tfdebug-card" in shown(outputs, "text/html")
    assert shown(untraced).startswith("matmul")
    for outputs, line in ((silent, 5), (timed, 6), (everything, 4)):
        headline = shown(outputs).splitlines()[0]
        assert headline.startswith("warning") and headline.endswith(f"line {line}")
    assert [output.output_type for output in awaited] == ["display_data"] and "left.T" in shown(awaited)
    assert "left.sum(axis=0)" in shown(statement) and "array([0., 0., 0., 0.])" in shown(statement)
    assert errors(op) == ["ShapeError"] and "tfdebug-card" in shown(op, "text/html")


def test_the_widgets_work_in_a_kernel(installed, tmp_path):
    typing = """\
from ipywidgets import Text
def boxes(widget):
    return [widget] if isinstance(widget, Text) else [box for c in getattr(widget, "children", ()) for box in boxes(c)]
widget = widgets.add_n([(2, 3), (2, 3)])
boxes(widget)[0].value = "(2, 977)"
widget.figure().savefig("figure.png")"""
    cells = [f"widgets.{name}()" for name in WIDGETS]
    (typed, _, *opened), state = run_cells(
        installed, tmp_path, typing, f"%%tfcheck\n{BROKEN}", "%tfcheck explore", *cells
    )
    assert errors(typed) == [] and (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
    assert any("977" in model["state"].get("svg", "") for model in state.values())
    for outputs in opened:
        assert errors(outputs) == []
        [model] = [output.data[WIDGET_VIEW]["model_id"] for output in outputs if WIDGET_VIEW in output.get("data", {})]
        picture = state[state[model]["state"]["children"][-1].removeprefix("IPY_MODEL_")]["state"]
        assert "<svg" in picture["svg"] and "render" in picture["_esm"]


def test_the_magic_works_in_a_terminal(installed, tmp_path):
    use_the_magic(installed.python, tmp_path)


def test_the_command_checks_a_script_and_a_notebook(installed, tmp_path):
    write(tmp_path, {"a.py": BROKEN, "b.ipynb": ["1 + 1", SILENT, "1 / 0"]})
    process = installed.tfdebug(tmp_path, "check", "a.py", "b.ipynb")
    lines = process.stdout.splitlines()
    assert "a.py: 1 finding" in lines and "b.ipynb, cell 2:" in lines
    assert "b.ipynb, cell 3, line 1: ZeroDivisionError: division by zero" in lines
    assert "itself failed" not in process.stdout


def test_pytest_finds_the_plugin(wheel, tmp_path):
    wheel.install("pytest")
    write(tmp_path, {"work/test_it.py": "def test_it():\n" + textwrap.indent(SILENT, "    ")})
    plain, checked = (
        subprocess.run([wheel.python, "-m", "pytest", *words], cwd=tmp_path / "work", capture_output=True, text=True)
        for words in ([], ["--tfcheck"])
    )
    assert (plain.returncode, checked.returncode) == (0, 1)
    assert "tfcheck: traced 1 of 1 test" in checked.stdout


def test_the_course_is_copied_out_and_its_tour_runs(installed, tmp_path):
    assert installed.tfdebug(tmp_path, "tutorials", "course").returncode == 0
    course = {path.name for path in REPOSITORY.glob("notebooks/*.ipynb")}
    assert {path.name for path in (tmp_path / "course").iterdir()} == course
    [tour] = json.loads(installed.tfdebug(tmp_path, "check", "--json", "course/01_tour.ipynb").stdout)["files"]
    assert tour["failures"] == [] and tour["exercises"]["total"] > 0
