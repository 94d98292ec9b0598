# Finds the topics of support tickets with NMF, then routes the tickets using topics plus their length.
# %%
import numpy as np
import pandas as pd
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import LabelEncoder
from sklearn.tree import DecisionTreeClassifier
# %%
phrases = {
    "billing": "invoice refund charged card payment twice receipt".split(),
    "login": "password reset locked account email code expired".split(),
    "shipping": "parcel late courier tracking address damaged box missing".split(),
}
rows = []
for team in np.random.choice(list(phrases), 85):
    words = np.random.choice(phrases[team] + ["please", "help"], np.random.randint(4, 11))
    rows.append((" ".join(words), team))
tickets = pd.DataFrame(rows, columns=["text", "team"])
# %%
cv = CountVectorizer()
counts = cv.fit_transform(tickets["text"])
vocab = cv.get_feature_names_out()
# %%
nmf = NMF(n_components=5, init="nndsvda", max_iter=400, random_state=0)
doc_topics = nmf.fit_transform(counts)
for k, topic in enumerate(nmf.components_):
    print(k, vocab[topic.argsort()[-4:]])
tickets["main_topic"] = doc_topics.argmax(axis=1)
# %%
def add_length(topics, texts):
    n_words = np.array([len(t.split()) for t in texts])
    return np.hstack([topics, n_words.reshape(-1, 1)])

le = LabelEncoder()
target = le.fit_transform(tickets["team"])
features = add_length(doc_topics, tickets["text"])
# %%
router = DecisionTreeClassifier(max_depth=4, random_state=0).fit(features, target)
inbox = ["card charged twice please refund", "courier lost my parcel"]
inbox_topics = nmf.transform(cv.transform(inbox))
routed = router.predict(add_length(inbox_topics, inbox))
print(le.inverse_transform(routed))
