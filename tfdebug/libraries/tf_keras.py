"""`tf_keras` is Keras 2 under another name, and follows the rows of Keras."""

from __future__ import annotations

from dataclasses import replace

from tfdebug.libraries import keras
from tfdebug.libraries.keras.versions import locate_in_tf_keras

FRAMEWORK = replace(keras.FRAMEWORK, locate=locate_in_tf_keras)
