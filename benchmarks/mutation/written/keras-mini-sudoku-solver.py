# A convolutional network fills in the blanks of six-by-six sudoku grids.
# %%
import keras
import numpy as np
from keras import layers

SIDE = 6
base = np.array([[(3 * r + r // 2 + c) % SIDE for c in range(SIDE)] for r in range(SIDE)])
solutions = np.array([np.random.permutation(SIDE)[base] + 1 for _ in range(26)])
blank = np.random.rand(*solutions.shape) < 0.35
puzzles = np.where(blank, 0, solutions)
# %%
def prepare(grids):
    return keras.utils.to_categorical(grids, num_classes=SIDE + 1)

x_all = prepare(puzzles)
y_all = (solutions - 1).reshape(-1, SIDE * SIDE)
x_train, x_val = x_all[:20], x_all[20:]
y_train, y_val = y_all[:20], y_all[20:]
# %%
solver = keras.Sequential([
    keras.Input(shape=(SIDE, SIDE, SIDE + 1)),
    layers.Conv2D(12, 3, padding="same", activation="relu"),
    layers.Conv2D(SIDE, 1),
    layers.Reshape((SIDE * SIDE, SIDE)),
    layers.Softmax(),
])
solver.compile(optimizer="sgd", loss="sparse_categorical_crossentropy", run_eagerly=True)
# %%
train_loss = solver.train_on_batch(x_train, y_train)
# %%
val_probs = solver(x_val).numpy()
val_digits = val_probs.argmax(axis=-1)
cell_accuracy = np.mean(val_digits == y_val)
# %%
puzzle = puzzles[-1]
answer = solver(prepare(puzzle)[np.newaxis]).numpy()
filled = answer.argmax(-1).reshape(SIDE, SIDE) + 1
finished = puzzle.copy()
finished[blank[-1]] = filled[blank[-1]]
print(finished)
