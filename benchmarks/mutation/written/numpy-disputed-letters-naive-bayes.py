# Multinomial naive Bayes from scratch decides who wrote some letters, from counts of function words.
# %%
import numpy as np

rng = np.random.default_rng(1788)
function_words = ["upon", "while", "whilst", "by", "to", "there", "on", "enough", "also", "of", "an"]
authors = np.array(["Ames", "Burr", "Clay"])
habits = rng.dirichlet(np.full(len(function_words), 4), size=len(authors))
who = rng.integers(0, len(authors), 45)
counts = np.array([rng.multinomial(150, habits[a]) for a in who])
# %%
order = rng.permutation(len(counts))
known, disputed = order[:35], order[35:]
X_known, y_known = counts[known], who[known]
X_disputed, y_disputed = counts[disputed], who[disputed]
# %%
class NaiveBayes:
    def fit(self, X, y, alpha=1.0):
        k = y.max() + 1
        self.log_prior = np.log(np.bincount(y) / len(y))
        table = np.zeros((k, X.shape[1]))
        for c in range(k):
            table[c] = X[y == c].sum(axis=0) + alpha
        self.log_like = np.log(table / table.sum(axis=1, keepdims=True))
        return self

    def joint(self, X):
        return X @ self.log_like.T + self.log_prior

nb = NaiveBayes().fit(X_known, y_known)
# %%
joint = nb.joint(X_disputed)
posterior = np.exp(joint - joint.max(axis=1)[:, None])
posterior /= posterior.sum(axis=1)[:, None]
verdict = posterior.argmax(axis=1)
# %%
accuracy = (verdict == y_disputed).mean()
p_true = posterior[np.arange(len(y_disputed)), y_disputed]
print(authors[verdict], accuracy)
# %%
log_odds = nb.log_like[0] - nb.log_like[1]
telling = np.array(function_words)[np.argsort(log_odds)[-3:]]
