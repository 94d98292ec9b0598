# Twin networks with shared weights judge whether two pen strokes were made by the same writer.
# %%
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from tensorflow import keras
from tensorflow.keras.layers import Concatenate, Conv1D, Dense, Flatten, Input, MaxPooling1D, Subtract
# %%
class Settings:
    writers = 6
    points = 25
    code_size = 7

habits = np.random.randn(Settings.writers, Settings.points, 2).cumsum(axis=1)
author = np.tile(np.arange(Settings.writers), 9)
pen_xy = habits[author] + 0.3 * np.random.randn(len(author), Settings.points, 2)
# %%
def describe(strokes):
    """Each step's direction and length."""
    moves = strokes[:, 1:] - strokes[:, :-1]
    lengths = np.linalg.norm(moves, axis=2, keepdims=True)
    return np.concatenate([moves / lengths, lengths], axis=2).astype("float32")

dynamics = describe(pen_xy)
# %%
duels = pd.DataFrame(np.random.randint(len(author), size=(80, 2)), columns=["a", "b"])
duels.loc[::2, "b"] = (duels["a"][::2] + Settings.writers) % len(author)
duels["same"] = author[duels["a"]] == author[duels["b"]]
couples = np.stack([dynamics[duels["a"]], dynamics[duels["b"]]], axis=1)
verdicts = duels["same"].to_numpy(dtype="float32")
couples_train, couples_test, verdicts_train, verdicts_test = train_test_split(couples, verdicts, test_size=0.25, random_state=3)
# %%
def build_tower(steps, signals):
    stroke = Input(shape=(steps, signals))
    local = Conv1D(filters=5, kernel_size=5, activation="relu")(stroke)
    coarse = MaxPooling1D(pool_size=4)(local)
    flat = Flatten()(coarse)
    code = Dense(units=Settings.code_size)(flat)
    return keras.Model(stroke, code, name="tower")

tower = build_tower(dynamics.shape[1], dynamics.shape[2])
# %%
known, questioned = Input(shape=(24, 3)), Input(shape=(24, 3))
code_k, code_q = tower(known), tower(questioned)
evidence = Concatenate(axis=1)([keras.ops.abs(Subtract()([code_k, code_q])), code_k * code_q])
judge = keras.Model([known, questioned], Dense(1, activation="sigmoid")(evidence))
judge.compile("sgd", "binary_crossentropy")
# %%
run = judge.fit([couples_train[:, 0], couples_train[:, 1]], verdicts_train, batch_size=20, epochs=1, verbose=0)
# %%
belief = judge([couples_test[:, 0], couples_test[:, 1]]).numpy().ravel()
auc = roc_auc_score(verdicts_test, belief)
# %%
codes = tower(dynamics).numpy()
signatures = codes.reshape(9, Settings.writers, Settings.code_size).mean(axis=0)
newcomer = tower(dynamics[17][np.newaxis]).numpy()
ranking = pd.Series(np.square(signatures - newcomer).sum(axis=1), index=list("ABCDEF")).sort_values()
