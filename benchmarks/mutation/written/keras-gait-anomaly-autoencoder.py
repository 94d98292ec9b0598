# A Conv1D autoencoder learns healthy strides from three joint angles and flags a limp.
# %%
import numpy as np
import keras
from keras import layers as L

STEPS, JOINTS = 20, 3
# %%
phase = np.linspace(0, 2 * np.pi, STEPS)
template = np.stack([np.sin(phase), np.sin(2 * phase), np.cos(phase)], axis=1)
healthy = (template + 0.05 * np.random.randn(26, STEPS, JOINTS)).astype("float32")
clinic = (template + 0.05 * np.random.randn(7, STEPS, JOINTS)).astype("float32")
clinic[4, :, 1] *= 2.5
# %%
def build_autoencoder(steps, channels):
    stride = keras.Input(shape=(steps, channels))
    x = L.Conv1D(8, 5, padding="same", activation="tanh")(stride)
    x = L.MaxPooling1D(2)(x)
    x = L.Conv1D(4, 3, padding="same", activation="tanh")(x)
    x = L.UpSampling1D(2)(x)
    rebuilt = L.Conv1D(channels, 3, padding="same")(x)
    return keras.Model(stride, rebuilt)

autoencoder = build_autoencoder(STEPS, JOINTS)
autoencoder.compile(optimizer="sgd", loss="mse", run_eagerly=True)
# %%
first_loss = autoencoder.train_on_batch(healthy, healthy)
# %%
def stride_error(strides):
    rebuilt = autoencoder(strides).numpy()
    return np.abs(rebuilt - strides).mean(axis=(1, 2))

limit = np.percentile(stride_error(healthy), 95)
clinic_error = stride_error(clinic)
# %%
patient_ids = np.arange(101, 108)
limping = patient_ids[clinic_error > limit]
worst = clinic[clinic_error.argmax()]
worst_rebuilt = autoencoder(worst[None]).numpy()[0]
joint_error = np.abs(worst_rebuilt - worst).mean(axis=0)
