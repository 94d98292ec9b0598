"""Matplotlib. An `Axes` is a `Layer`, and an array of them is a tensor."""

from __future__ import annotations

from tfdebug.core.facts import UNSEEN, Layer
from tfdebug.libraries.base import Describe, Framework
from tfdebug.libraries.matplotlib import grids, plotting
from tfdebug.libraries.matplotlib.failures import from_frame


def _describe(obj: object, path: str, describe: Describe) -> Layer | None:
    """Axes of another library's making read their arguments differently."""
    module = type(obj).__module__
    if path == plotting.COLORMAP:
        return Layer(path, "matplotlib", {}) if module == "matplotlib.colors" else None
    if module.startswith("mpl_toolkits.mplot3d."):
        return Layer(plotting.AXES_IN_SPACE, "matplotlib", {})
    return (
        Layer(path, "matplotlib", {})
        if module.startswith(("matplotlib.axes.", "matplotlib.projections.polar"))
        else None
    )


FRAMEWORK = Framework(
    "matplotlib",
    functions={**plotting.FUNCTIONS, **grids.FUNCTIONS},
    methods=grids.METHODS,
    attributes=grids.ATTRIBUTES,
    layers={plotting.AXES: lambda *_, **__: UNSEEN, plotting.COLORMAP: plotting.colours},
    layer_methods={**plotting.METHODS, **grids.OF_ONE_AXES},
    layer=_describe,
    fills_arrays=True,
    from_frame=from_frame,
)
