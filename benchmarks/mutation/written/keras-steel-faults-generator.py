# Classifies faults in steel plates from a table, fed by a batch generator, and reports recall per fault.
# %%
import keras
import numpy as np
import pandas as pd
from sklearn.metrics import classification_report
from sklearn.preprocessing import LabelBinarizer
# %%
N = 120
plates = pd.DataFrame(np.random.rand(N, 5), columns=["area", "perimeter", "luminosity", "thickness", "edge"])
plates["line"] = np.random.choice(["north", "south", "west"], N)
plates["fault"] = np.random.choice(["bump", "scratch", "stain", "pastry"], N)
table = pd.get_dummies(plates.drop(columns="fault"))
binarizer = LabelBinarizer()
onehot = binarizer.fit_transform(plates["fault"])
values = table.to_numpy(dtype="float32")
cut = 90
# %%
class Batches(keras.utils.PyDataset):
    def __init__(self, x, y, size):
        super().__init__()
        self.x, self.y, self.size = x, y, size

    def __len__(self):
        return len(self.x) // self.size

    def __getitem__(self, i):
        rows = slice(i * self.size, (i + 1) * self.size)
        return self.x[rows], self.y[rows]
# %%
model = keras.Sequential([
    keras.Input(shape=(8,)),
    keras.layers.Dense(19, activation="relu"),
    keras.layers.Dropout(0.1),
    keras.layers.Dense(4, activation="softmax"),
])
model.compile(optimizer="sgd", loss=keras.losses.CategoricalCrossentropy())
# %%
hist = model.fit(Batches(values[:cut], onehot[:cut], 30), epochs=1, verbose=0)
# %%
proba = model(values[cut:]).numpy()
y_pred = proba.argmax(axis=1)
y_true = onehot[cut:].argmax(axis=1)
# %%
print(classification_report(y_true, y_pred, target_names=binarizer.classes_, zero_division=0))
weights, bias = model.layers[0].get_weights()
print(pd.Series(np.abs(weights).sum(axis=1), index=table.columns).sort_values())
