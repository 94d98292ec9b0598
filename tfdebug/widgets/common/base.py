"""What every widget shares: controls above a picture, a still twin of that picture, and a figure for slides."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import anywidget
import ipywidgets
import traitlets
from IPython.display import publish_display_data

from tfdebug.core.report import Finding
from tfdebug.render.document import one_line
from tfdebug.render.html import NO_MATH
from tfdebug.render.scene import MARGIN, USUAL_ROOM, Scene
from tfdebug.render.svg import live_svg, still_image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
STILL_CAPTION = "A still picture. Run this cell in Jupyter to use the widget."
FITTED_LABEL = {"description_width": "initial"}
LEAST_ROOM = 200
LABEL_LIMIT = 16
LARGEST_COUNTER = 2**53 - 1
"""JavaScript counts no further."""
_WRAPPING = {"flex_flow": "row wrap", "align_items": "center"}
# In a trusted notebook, this hides a widget that has no kernel, and its "model not found", above the still twin.
_STILL_CSS = files(__package__).joinpath("still.css").read_text(encoding="utf-8")


class Picture(anywidget.AnyWidget):  # type: ignore[misc]
    _esm = files(__package__).joinpath("picture.js").read_text(encoding="utf-8")
    _css = files(__package__).joinpath("picture.css").read_text(encoding="utf-8")
    svg = traitlets.Unicode().tag(sync=True)
    twin = traitlets.Unicode().tag(sync=True)
    """The CSS class of the still twin, which the live picture hides."""


class ShapeWidget(ipywidgets.VBox):  # type: ignore[misc]
    """A subclass keeps its state, lays out its controls with `_open`, and says how to `_draw` that state."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._syncing = False
        self._room: float = USUAL_ROOM
        super().__init__()
        self.add_class("tfdebug-widget")
        self._picture = Picture()
        self._picture.on_msg(lambda _, message, __: self._receive(message))

    def figure(self) -> Figure:
        """The current view as a matplotlib figure."""
        from tfdebug.render.plots import scene_figure

        return scene_figure(self._scene(USUAL_ROOM))

    def finding(self) -> Finding | None:
        """What is wrong with the case that is shown now, if anything is."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<tfdebug.widgets.{self._name}>"

    def _ipython_display_(self) -> None:
        # The twin is an output of its own. Inside the widget's bundle, a trusted notebook without its kernel would pass
        # over it, and show only "model not found".
        scene = self._scene(USUAL_ROOM)
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        publish_display_data({WIDGET_VIEW: view, "text/plain": repr(self), "text/html": f"<i>{STILL_CAPTION}</i>"})
        twin = (
            f'<div class="tfdebug-twin {self._picture.twin}" style="overflow-x:auto">'
            f"<style>{_STILL_CSS}</style>{still_image(scene)}</div>"
        )
        publish_display_data({"text/plain": scene.description, "text/html": twin})

    def _scene(self, room: float) -> Scene:
        scene = Scene(room=room)
        self._draw(scene)
        return scene

    def _draw(self, scene: Scene) -> None:
        raise NotImplementedError

    def _sync(self) -> None:
        """Make the controls show the state."""
        raise NotImplementedError

    def _act(self, verb: str, argument: str) -> None:
        """Change the state for a target that was chosen in the picture."""

    def _open(self, *controls: Any) -> None:
        self.children = [*controls, self._picture]
        self._refresh()
        # Named after the picture, and not at random, so that a saved notebook's output can be compared.
        self._picture.twin = f"tfdebug-twin-{zlib.crc32(self._picture.svg.encode()):08x}"

    def _refresh(self) -> None:
        self._syncing = True
        try:
            self._sync()
        finally:
            self._syncing = False
        self._picture.svg = live_svg(self._scene(self._room))

    def _receive(self, message: dict[str, Any]) -> None:
        if "room" in message:
            room = min(max(message["room"] - 2 * MARGIN, LEAST_ROOM), USUAL_ROOM)
            if room == self._room:
                return
            self._room = room
        else:
            verb, _, argument = message["action"].partition(" ")
            self._act(verb, argument)
        self._refresh()

    def _watch(self, control: Any, apply: Callable[[Any], None]) -> Any:
        """Have `apply` change the state whenever the user changes this control."""

        def changed(change: dict[str, Any]) -> None:
            if not self._syncing:
                apply(change["new"])
                self._refresh()

        control.observe(changed, "value")
        return control

    def _button(self, description: str, apply: Callable[[], None], **options: Any) -> Any:
        def clicked(_: object) -> None:
            apply()
            self._refresh()

        button = ipywidgets.Button(description=description, layout={"width": "auto"}, **options)
        button.on_click(clicked)
        return button

    def _field(self, description: str, parse: Callable[[str], Any], apply: Callable[[Any], None], width: int) -> Field:
        def typed(value: Any) -> None:
            apply(value)
            self._refresh()

        return Field(description, parse, typed, width)

    def _dropdown(self, description: str, options: Any, apply: Callable[[Any], None]) -> Any:
        layout = {"width": "auto"}
        dropdown = ipywidgets.Dropdown(description=description, options=options, style=FITTED_LABEL, layout=layout)
        return self._watch(dropdown, apply)

    def _counter(self, description: str, apply: Callable[[int], None], width: int = 60) -> Any:
        layout = {"width": f"{width + 8 * len(description)}px"}
        return self._watch(ipywidgets.BoundedIntText(description=description, style=FITTED_LABEL, layout=layout), apply)


class Field(ipywidgets.HBox):  # type: ignore[misc]
    """A text box. What `parse` refuses gets a message beside it, and changes nothing else."""

    def __init__(self, description: str, parse: Callable[[str], Any], apply: Callable[[Any], None], width: int) -> None:
        self._parse, self._apply = parse, apply
        self._shown: str | None = None
        self._busy = False
        layout = {"width": f"{width}px", "flex": "none"}
        self.text = ipywidgets.Text(description=description, style=FITTED_LABEL, layout=layout)
        self.problem = ipywidgets.HTML()
        self.text.observe(self._typed, "value")
        super().__init__([self.text, self.problem], layout=_WRAPPING)

    def show(self, text: str) -> None:
        """Follow the state, but never overwrite what the user is typing."""
        if text != self._shown and not self._busy:
            self._busy = True
            self.text.value, self.problem.value = text, ""
            self._busy = False
        self._shown = text

    def relabel(self, description: str) -> None:
        """Use the box for another value, and forget what was typed in it."""
        self.text.description, self._shown = description, None

    def _typed(self, change: dict[str, Any]) -> None:
        if self._busy:
            return
        try:
            value = self._parse(change["new"])
        except ValueError as error:
            self.problem.value = f'<span role="alert" class="tfdebug-problem {NO_MATH}">{escape(str(error))}</span>'
            return
        self.problem.value = ""
        self._busy = True
        try:
            self._apply(value)
        finally:
            self._busy = False


def field_label(name: str) -> str:
    # ipywidgets typesets a description, and version 7 also reads it as HTML. A name that is not plain is not risked.
    plain = all(char.isalnum() or char in "_.[](),:-+*/@' " for char in name)
    return one_line(name, LABEL_LIMIT) if plain else "shape"


def row(*controls: Any) -> Any:
    return ipywidgets.HBox(controls, layout=_WRAPPING)
