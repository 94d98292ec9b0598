# Reads which way a dot moves in short clips, with a convolution on each frame and a recurrent layer over them.
# %%
import numpy as np
import pandas as pd
# %%
from keras.layers import AveragePooling2D, Conv2D, Dense, Flatten, Input, SimpleRNN, TimeDistributed
from keras.models import Sequential
from keras.utils import to_categorical
from sklearn.metrics import confusion_matrix
# %%
NB_CLIPS = 44
NB_FRAMES = 5
H, W = 10, 14
moves = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
# %%
meta = pd.DataFrame({"move": np.arange(NB_CLIPS) % 4, "blurred": np.random.rand(NB_CLIPS) < 0.1})
# %%
footage = 0.1 * np.random.rand(NB_CLIPS, H, W, NB_FRAMES + 1)
for clip, move in zip(footage, meta.move):
    dy, dx = list(moves.values())[move]
    for f in range(NB_FRAMES + 1):
        clip[(5 + dy * f) % H, (7 + dx * f) % W, f] = 1
# %%
footage = footage.transpose(0, 3, 1, 2)
# %%
motion = footage[:, 1:] - footage[:, :-1]
# %%
usable = ~meta.blurred.values
data = motion[usable]
target = meta.move.values[usable]
# %%
data = data[..., np.newaxis]
data.shape
# %%
onehot = to_categorical(target, num_classes=4)
# %%
trainX, testX = data[:24], data[24:]
trainY, testY = onehot[:24], onehot[24:]
# %%
eye = Sequential()
eye.add(Input((H, W, 1)))
eye.add(Conv2D(3, 3, padding="same", activation="relu"))
eye.add(AveragePooling2D(2))
eye.add(Flatten())
# %%
clf = Sequential()
clf.add(Input(shape=(NB_FRAMES, H, W, 1)))
clf.add(TimeDistributed(eye))
clf.add(SimpleRNN(11, unroll=True))
clf.add(Dense(4, activation="softmax"))
# %%
clf.compile(loss="categorical_crossentropy", optimizer="sgd", run_eagerly=True)
# %%
clf.fit(trainX, trainY, batch_size=12, epochs=1, verbose=0)
# %%
proba = clf.predict(testX, verbose=0)
# %%
guess = np.argmax(proba, axis=1)
actual = np.argmax(testY, axis=1)
# %%
table = pd.DataFrame(confusion_matrix(actual, guess, labels=range(4)), index=list(moves), columns=list(moves))
# %%
sheet = pd.DataFrame(proba, columns=list(moves))
sheet["actual"] = target[24:]
sheet.groupby("actual").mean()
