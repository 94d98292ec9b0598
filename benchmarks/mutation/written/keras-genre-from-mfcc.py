# Sorts music clips into four genres from their MFCC frames and their tempo.
# %%
import keras
import numpy as np
from keras.layers import Concatenate, Conv1D, Dense, GlobalAveragePooling1D, Input
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split
# %%
GENRES = ["blues", "metal", "reggae", "techno"]
n_mfcc, n_frames = 13, 30
genre_id = np.arange(48) % len(GENRES)
clips = [np.random.randn(n_mfcc, n_frames) + 0.4 * g for g in genre_id]
bpm = 80 + 15 * genre_id + 5 * np.random.randn(48)
# %%
mfcc = np.array([clip.T for clip in clips])
tempo = ((bpm - bpm.mean()) / bpm.std()).reshape(-1, 1)
onehot = keras.utils.to_categorical(genre_id)
m_train, m_test, t_train, t_test, y_train, y_test = train_test_split(
    mfcc, tempo, onehot, test_size=10, random_state=3)
# %%
audio_in = Input(shape=(n_frames, n_mfcc))
tempo_in = Input(shape=(1,))
h = Conv1D(11, 5, activation='relu')(audio_in)
h = GlobalAveragePooling1D()(h)
h = Concatenate()([h, tempo_in])
genre_out = Dense(len(GENRES), activation='softmax')(h)
model = keras.Model([audio_in, tempo_in], genre_out)
model.compile('sgd', 'categorical_crossentropy', run_eagerly=True)
# %%
log = model.fit([m_train, t_train], y_train, batch_size=38, epochs=1, verbose=0)
# %%
y_prob = model.predict_on_batch([m_test, t_test])
y_pred = np.argmax(y_prob, axis=1)
cm = confusion_matrix(y_test.argmax(axis=1), y_pred)
# %%
demo = np.expand_dims(clips[0].T, axis=0)
demo_prob = model.predict_on_batch([demo, tempo[:1]])[0]
print(GENRES[int(demo_prob.argmax())])
