# Guesses a language learner's level from the words and the length of a sentence.
# %%
import numpy as np
import pandas as pd
from scipy.sparse import hstack
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import MultinomialNB
# %%
pools = {
    "A1": "cat like my is good house eat friend".split(),
    "B1": "because travel usually opinion friend improve good".split(),
    "C1": "nevertheless whereas arguably opinion undermine scope improve".split(),
}
records = [(" ".join(np.random.choice(pool, 5 + 2 * i + np.random.randint(3))), level)
           for i, (level, pool) in enumerate(pools.items()) for _ in range(18)]
essays = pd.DataFrame(records, columns=["text", "level"])
essays["n_words"] = essays["text"].str.split().str.len()
train, test = train_test_split(essays, test_size=14, stratify=essays["level"], random_state=2)
# %%
cv = CountVectorizer(ngram_range=(1, 2))
bow_train = cv.fit_transform(train["text"])
bow_test = cv.transform(test["text"])
# %%
full_train = hstack([bow_train, train[["n_words"]].values])
full_test = hstack([bow_test, test["n_words"].values.reshape(-1, 1)])
grader = MultinomialNB().fit(full_train, train["level"])
# %%
graded = grader.predict(full_test)
table = pd.DataFrame(confusion_matrix(test["level"], graded), index=grader.classes_, columns=grader.classes_)
# %%
columns = np.append(cv.get_feature_names_out(), "n_words")
word_scores = pd.DataFrame(grader.feature_log_prob_.T, index=columns, columns=grader.classes_)
# %%
sentence = "my opinion is good because travel"
row = hstack([cv.transform([sentence]), np.array([[len(sentence.split())]])])
level_probs = grader.predict_proba(row)[0]
