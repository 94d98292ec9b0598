"""Runs the course's notebooks and saves their outputs. Fails if a cell does not end as it is tagged."""

import argparse
import configparser
import os
import re
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tfdebug.magic.saved_notebook import PATH_FROM_JUPYTER

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
CELL_SECONDS = 600


def run(path):
    """The notebook with fresh outputs. Its kernel is told of the file, as in JupyterLab. nbval's is not."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook,
        timeout=CELL_SECONDS,
        allow_errors=True,
        record_timing=False,
        store_widget_state=False,
        resources={"metadata": {"path": path.parent}},
    ).execute(env={**os.environ, PATH_FROM_JUPYTER: str(path.absolute())})
    return notebook


def problems(notebook):
    """nbval lets a cell tagged `raises-exception` succeed, and passes any output that was saved."""
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        place = f"cell [{cell.execution_count}]"
        errors = [output for output in cell.outputs if output.output_type == "error"]
        texts = [output.get("data", {}).get("text/plain", "") for output in cell.outputs]
        if "raises-exception" not in cell.metadata.get("tags", []):
            yield from (f"{place} raised {error.ename}: {error.evalue}" for error in errors)
        elif not errors:
            yield f"{place} is tagged raises-exception, but did not raise"
        elif not any("tfdebug-card" in output.get("data", {}).get("text/html", "") for output in cell.outputs):
            yield f"{place} raised {errors[0].ename}, but got no card"
        if any("tfdebug itself failed" in text for text in texts):
            yield f"{place} made tfdebug fail"


def portable(notebook):
    """Without this machine's paths and versions, and without ids that change on every run."""
    rules = configparser.ConfigParser(interpolation=None)
    rules.read(NOTEBOOKS / "sanitize.cfg")
    paths = [(rules[name]["regex"], rules[name]["replace"]) for name in rules if name.startswith("path")]
    paths.append((re.escape(f"{NOTEBOOKS.parent}/"), ""))

    def clean(value):
        if isinstance(value, dict):
            return {
                key: {**item, "model_id": "saved"} if key == WIDGET_VIEW else clean(item) for key, item in value.items()
            }
        if isinstance(value, list):
            return [clean(item) for item in value]
        for pattern, replacement in paths if isinstance(value, str) else ():
            value = re.sub(pattern, replacement, value)
        return value

    notebook.metadata.language_info = {"name": "python"}
    return nbformat.from_dict(clean(notebook))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, help="by default, the whole course")
    parser.add_argument("--no-save", action="store_true", help="only check how each cell ends")
    arguments = parser.parse_args()
    failed = False
    for path in arguments.notebooks or sorted(NOTEBOOKS.glob("*.ipynb")):
        notebook = run(path)
        found = list(problems(notebook))
        print(f"{path.name}: {'; '.join(found) or 'ok'}", flush=True)
        failed |= bool(found)
        if not found and not arguments.no_save:
            nbformat.write(portable(notebook), path)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
