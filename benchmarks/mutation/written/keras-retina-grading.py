# Grades diabetic retinopathy from small fundus photographs with a Keras CNN.
# %%
import keras
import numpy as np
from keras import layers
from sklearn.metrics import confusion_matrix

IMG_H, IMG_W = 14, 18
NUM_GRADES = 5
# %%
photos = np.random.rand(30, IMG_H, IMG_W, 3).astype("float32")
grades = np.arange(30) % NUM_GRADES
green = photos[..., 1:2]
onehot = keras.utils.to_categorical(grades, NUM_GRADES)
x_train, x_test = green[:22], green[22:]
y_train, y_test = onehot[:22], onehot[22:]
# %%
cnn = keras.Sequential([
    keras.Input(shape=(IMG_H, IMG_W, 1)),
    layers.Conv2D(6, 3, activation="relu"),
    layers.MaxPooling2D(2),
    layers.Flatten(),
    layers.Dense(NUM_GRADES, activation="softmax"),
])
cnn.compile(optimizer="sgd", loss="categorical_crossentropy", run_eagerly=True)
# %%
history = cnn.fit(x_train, y_train, batch_size=22, epochs=1, verbose=0)
train_loss = history.history["loss"][-1]
# %%
probs = cnn(x_test).numpy()
y_pred = probs.argmax(axis=1)
cm = confusion_matrix(y_test.argmax(axis=1), y_pred, labels=range(NUM_GRADES))
# %%
eye = x_test[2]
eye_probs = cnn(np.expand_dims(eye, 0)).numpy()[0]
refer = eye_probs[2:].sum()
print(f"chance of referable disease: {refer:.2f}")
