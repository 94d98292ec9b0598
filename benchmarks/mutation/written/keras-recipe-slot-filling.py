# Tags each word of a cooking instruction as an action, an amount, a food or other.
# %%
import keras
import numpy as np
from sklearn.metrics import f1_score
# %%
corpus = [
    ("chop two onions", "ACT QTY FOOD"),
    ("add one cup of rice", "ACT QTY QTY O FOOD"),
    ("stir the soup", "ACT O FOOD"),
    ("boil three eggs in salted water", "ACT QTY FOOD O O FOOD"),
    ("peel and slice four apples", "ACT O ACT QTY FOOD"),
    ("melt butter", "ACT FOOD"),
    ("whisk the eggs gently", "ACT O FOOD O"),
]
vocab = sorted({w for s, _ in corpus for w in s.split()})
word2id = {w: i + 1 for i, w in enumerate(vocab)}
tag2id = {"O": 0, "ACT": 1, "QTY": 2, "FOOD": 3}
# %%
MAXLEN = 9

sentences = [[word2id[w] for w in s.split()] for s, _ in corpus]
tags = [[tag2id[t] for t in labels.split()] for _, labels in corpus]
X = keras.utils.pad_sequences(sentences, maxlen=MAXLEN, padding="post")
tag_ids = keras.utils.pad_sequences(tags, maxlen=MAXLEN, padding="post")
Y = keras.utils.to_categorical(tag_ids, num_classes=len(tag2id))
# %%
tagger = keras.Sequential()
tagger.add(keras.Input(shape=(MAXLEN,)))
tagger.add(keras.layers.Embedding(len(word2id) + 1, 14))
tagger.add(keras.layers.SimpleRNN(11, return_sequences=True))
tagger.add(keras.layers.Dense(len(tag2id), activation="softmax"))
tagger.compile("sgd", "categorical_crossentropy")
# %%
for _ in range(3):
    print(tagger.train_on_batch(X, Y))
# %%
guess = np.argmax(tagger(X), axis=-1)
real_words = X > 0
print(f1_score(tag_ids[real_words], guess[real_words], average="macro"))
