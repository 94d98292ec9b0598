import keras

from tfdebug.exercises import define


def _with_drawn_weights(layer, shape, draw):
    layer.build(shape)
    layer.set_weights([draw.rng.standard_normal(weights.shape) for weights in layer.get_weights()])
    return layer


def _classifier(draw):
    return _with_drawn_weights(keras.layers.Dense(draw.size("classes")), (None, draw.size("features")), draw)


def _convolution(draw):
    return _with_drawn_weights(keras.layers.Conv2D(4, 3), (None, None, None, 1), draw)


@define(
    lambda draw: [_classifier(draw), draw("features")],
    hints=[
        "A Keras layer always takes a batch, even a batch of one.",
        "Add a first axis of size 1 on the way in, and take it off again on the way out.",
    ],
)
def score_one(model, sample):
    return model(sample[None])[0]


@define(
    lambda draw: [_convolution(draw), draw("batch height width")],
    hints=[
        "`Conv2D` wants four axes: batch, height, width and channels.",
        "A grey image has one channel, and in Keras the channels come last.",
    ],
)
def convolve_grey(conv, images):
    return conv(images[..., None])


@define(
    lambda draw: [draw("batch height width"), draw.size("classes")],
    hints=[
        "`Dense` works on the last axis alone, so it scores each row of an image by itself.",
        "One layer turns `(batch, height, width)` into `(batch, height * width)`.",
    ],
)
def score_images(images, classes):
    model = keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(classes, kernel_initializer="ones")])
    return model(images)


@define(
    lambda draw: [draw("batch", below="classes"), draw("batch classes")],
    hints=[
        "There are two mistakes. First: are `labels` class ids or one-hot rows?",
        "Second: Keras's losses take their input for probabilities, unless they are made with `from_logits=True`.",
    ],
)
def mean_loss(labels, logits):
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    return loss(labels, logits)
