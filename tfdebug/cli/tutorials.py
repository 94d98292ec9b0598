"""`tfdebug tutorials`: a copy of the course to work in."""

from __future__ import annotations

import shlex
from pathlib import Path

from tfdebug.render.document import literal

_PACKAGE = Path(__file__).parents[1]


def course_notebooks() -> list[Path]:
    # A wheel has the notebooks inside the package, and a checkout has them beside it.
    return sorted(_PACKAGE.glob("notebooks/*.ipynb")) or sorted(_PACKAGE.parent.glob("notebooks/*.ipynb"))


def copy_course(folder: Path) -> None:
    notebooks = course_notebooks()
    if not notebooks:
        raise FileNotFoundError(f"this installation, in {_PACKAGE}, has no notebooks")
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{str(folder)!r} is not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in notebooks:
        copy = folder / notebook.name
        try:
            with copy.open("xb") as file:
                file.write(notebook.read_bytes())
            print(f"copied  {literal(str(copy))}")
        except FileExistsError:
            print(f"kept    {literal(str(copy))} (already there)")
    print(f"\nStart with: jupyter lab {literal(shlex.quote(str(folder / notebooks[0].name)))}")
