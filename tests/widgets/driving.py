"""Operates a widget through the messages that a browser would send, and reads its picture."""

from xml.etree import ElementTree

import ipywidgets

SVG = "{http://www.w3.org/2000/svg}"


def controls(widget, kind=ipywidgets.Widget):
    for child in getattr(widget, "children", ()):
        if child.layout.display == "none":
            continue
        if isinstance(child, kind):
            yield child
        yield from controls(child, kind)


def control(widget, description, nth=0):
    return [child for child in controls(widget) if getattr(child, "description", None) == description][nth]


def enter(widget, description, value, nth=0):
    control(widget, description, nth).value = value


def press(widget, description, nth=0):
    click(control(widget, description, nth))


def click(button):
    # `button.click` would log a handler's exception, and not raise it.
    for handler in button._click_handlers.callbacks:
        handler(button)


def choose(widget, action):
    widget._receive({"action": action})


def svg(widget):
    return widget.children[-1].svg


def picture(widget):
    return ElementTree.fromstring(svg(widget))


def said(widget):
    return picture(widget).get("aria-label")


def texts(widget, *, bold=False):
    found = picture(widget).iter(f"{SVG}text")
    return ["".join(text.itertext()) for text in found if not bold or text.get("font-weight") == "bold"]


def actions(widget):
    return [action for element in picture(widget).iter() if (action := element.get("data-action"))]


def problems(widget):
    return [note.value for note in controls(widget, ipywidgets.HTML) if note.value]
