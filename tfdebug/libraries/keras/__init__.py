"""Keras 3, on any of its backends, and Keras 2."""

from tfdebug.libraries.base import Framework
from tfdebug.libraries.keras import (
    fitting,
    images,
    layers,
    losses,
    merging,
    models,
    normalization,
    ops,
    sequences,
    spatial,
    stand_ins,
)
from tfdebug.libraries.keras.failures import from_frame
from tfdebug.libraries.keras.live import describe_layer, describe_tensor
from tfdebug.libraries.keras.unfolding import layer_calls
from tfdebug.libraries.keras.versions import locate
from tfdebug.libraries.settings import with_usual_stride

FRAMEWORK = Framework(
    "keras",
    locate=locate,
    tensor=describe_tensor,
    functions={**ops.FUNCTIONS, **losses.FUNCTIONS, **merging.FUNCTIONS, **models.FUNCTIONS, **images.FUNCTIONS},
    methods=ops.METHODS,
    layers={
        **layers.LAYERS,
        **spatial.LAYERS,
        **sequences.LAYERS,
        **merging.LAYERS,
        **losses.LAYERS,
        **models.LAYERS,
        **normalization.LAYERS,
    },
    layer_methods={**models.METHODS, **fitting.METHODS, **normalization.METHODS},
    layer=describe_layer,
    layer_entries=("call", "__call__"),
    from_frame=from_frame,
    constructed=lambda layer: models.with_input_shape(with_usual_stride(layer, "strides", "pool_size")),
    stand_in=stand_ins.for_layer,
    with_output=stand_ins.with_output,
    layer_calls=layer_calls,
    operator_priority=2,
)
