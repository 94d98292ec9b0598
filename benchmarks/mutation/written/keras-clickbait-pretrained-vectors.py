# Flags clickbait headlines with frozen word vectors and a small dense head.
# %%
import keras
import numpy as np
import pandas as pd

news = pd.DataFrame([
    ("you will not believe this cat", 1), ("bank raises interest rate", 0),
    ("ten tricks that doctors hate", 1), ("council approves new bridge over river", 0),
    ("this photo will shock you", 1), ("exports fall in third quarter", 0),
    ("what happened next is amazing", 1), ("minister resigns", 0),
    ("only a genius can pass this quiz", 1), ("storm closes port", 0),
    ("rail strike ends", 0),
], columns=["headline", "bait"])
MAXLEN, DIM = 8, 20
# %%
words = sorted({w for line in news.headline for w in line.split()})
word_index = {w: i for i, w in enumerate(words, start=1)}
glove = {w: np.random.randn(DIM) for w in words}
embedding_matrix = np.zeros((len(word_index) + 1, DIM))
for w, i in word_index.items():
    embedding_matrix[i] = glove[w]
# %%
def to_ids(lines):
    seqs = [[word_index[w] for w in line.split() if w in word_index] for line in lines]
    return keras.utils.pad_sequences(seqs, maxlen=MAXLEN)

padded = to_ids(news.headline)
labels = news["bait"].to_numpy()
# %%
model = keras.Sequential()
model.add(keras.Input((MAXLEN,)))
model.add(keras.layers.Embedding(len(word_index) + 1, DIM, weights=[embedding_matrix], trainable=False))
model.add(keras.layers.Flatten())
model.add(keras.layers.Dense(1, activation="sigmoid"))
model.compile(loss="binary_crossentropy", optimizer="sgd", run_eagerly=True)
# %%
for _ in range(2):
    batch_loss = model.train_on_batch(padded, labels)
# %%
news["score"] = model.predict_on_batch(padded)[:, 0]
fresh = to_ids(["you will hate this bridge"])
fresh_score = model.predict_on_batch(fresh).item()
