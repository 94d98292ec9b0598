# Card fraud is rare: oversample it by hand, then choose an alert threshold from the precision-recall curve.
# %%
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, precision_recall_curve
from sklearn.utils import resample

SEED = 42
# %%
V, fraud = make_classification(n_samples=700, n_features=9, weights=[0.93], random_state=SEED)
tx = pd.DataFrame(V, columns=[f"V{i}" for i in range(1, 10)])
tx["Class"] = fraud
cut = int(0.7 * len(tx))
past, recent = tx.iloc[:cut], tx.iloc[cut:]
# %%
def split_xy(frame):
    return frame.iloc[:, :-1].to_numpy(), frame.iloc[:, -1].to_numpy()

X_past, y_past = split_xy(past)
X_recent, y_recent = split_xy(recent)
# %%
n_extra = (y_past == 0).sum() - (y_past == 1).sum()
extra = resample(X_past[y_past == 1], n_samples=n_extra, random_state=SEED)
X_bal = np.vstack((X_past, extra))
y_bal = np.concatenate((y_past, np.ones(n_extra)))
# %%
clf = LogisticRegression(max_iter=300).fit(X_bal, y_bal)
scores = clf.predict_proba(X_recent)[:, 1]
# %%
precision, recall, thresholds = precision_recall_curve(y_recent, scores)
f1 = 2 * precision * recall / (precision + recall + 1e-12)
alert_at = thresholds[np.argmax(f1[:-1])]
plt.plot(thresholds, f1[:-1])
plt.axvline(alert_at, ls=":")
plt.show()
# %%
tn, fp, fn, tp = confusion_matrix(y_recent, scores >= alert_at).ravel()
print(f"caught {tp}, missed {fn}, false alarms {fp}")
weights = pd.DataFrame({"feature": tx.columns[:-1], "weight": clf.coef_[0]})
print(weights.sort_values("weight").tail(3))
