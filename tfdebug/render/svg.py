"""A scene as SVG. Live, its text follows the notebook's theme through `currentColor`."""

from __future__ import annotations

from html import escape
from urllib.parse import quote

from tfdebug.render.document import Span
from tfdebug.render.html import MONOSPACE
from tfdebug.render.palette import INK
from tfdebug.render.scene import FONT_SIZE, MARGIN, Box, Label, Scene, Stroke, Target

_SANS = "font-family:system-ui,Helvetica,Arial,sans-serif"


def live_svg(scene: Scene) -> str:
    attributes = f"role='group' aria-label='{escape(scene.description)}'"
    return _svg(scene, attributes, "max-width:none", "".join(map(_target, scene.targets)))


def still_image(scene: Scene) -> str:
    """An `<img>` on its own white ground. An untrusted notebook keeps that, and strips an inline `<svg>`."""
    source = quote(_svg(scene, "", f"color:{INK};background:white", ""), safe=" '=:/;,()")
    return f'<img alt="{escape(scene.description)}" style="max-width:none" src="data:image/svg+xml,{source}">'


def _svg(scene: Scene, attributes: str, style: str, targets: str) -> str:
    width, height = round(scene.right + 2 * MARGIN), round(scene.bottom + 2 * MARGIN)
    return (
        f"<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' {attributes} "
        f"viewBox='{-MARGIN} {-MARGIN} {width} {height}' fill='currentColor' font-size='{FONT_SIZE}' "
        f"style='{_SANS};{style}'>{''.join(map(_mark, scene.marks))}{targets}</svg>"
    )


def _mark(mark: Box | Label | Stroke) -> str:
    if isinstance(mark, Box):
        paint = f"fill='{mark.colour}' fill-opacity='{mark.fill:g}'"
        if mark.outline:
            paint += f" stroke='{mark.colour}'" + f" stroke-width='{mark.outline:g}'" * (mark.outline != 1)
        return f"<rect {_place(mark)} {paint}" + " stroke-dasharray='4 3'" * mark.dashed + "/>"
    if isinstance(mark, Stroke):
        start, *rest = (f"{x:.1f} {y:.1f}" for x, y in mark.points)
        path = f"M{start}{'C' if mark.curved else 'L'}{' '.join(rest)}"
        return f"<path d='{path}' fill='none' stroke='{mark.colour}' stroke-width='{mark.weight:g}'/>"
    font = (
        f" text-anchor='{mark.anchor}'" * (mark.anchor != "start")
        + f" font-size='{mark.size:.3g}'" * (mark.size != FONT_SIZE)
        + " font-weight='bold'" * mark.bold
        + " opacity='0.72'" * mark.muted
    )
    return f"<text x='{mark.x:.0f}' y='{mark.y + mark.size * 0.35:.0f}'{font}>{''.join(map(_span, mark.line))}</text>"


def _span(span: Span) -> str:
    text = escape(span.text, quote=False)
    return f"<tspan style='{MONOSPACE};white-space:pre'>{text}</tspan>" if span.style == "code" else text


def _target(target: Target) -> str:
    return (
        f"<rect {_place(target.box)} fill='transparent' role='button' tabindex='-1' "
        f"data-action='{escape(target.action)}' data-hover='{int(target.on_hover)}' "
        f"aria-label='{escape(target.description)}'/>"
    )


def _place(box: Box) -> str:
    x, y, width, height = (f"{round(length, 1):g}" for length in (box.x, box.y, box.width, box.height))
    return f"x='{x}' y='{y}' width='{width}' height='{height}'"
