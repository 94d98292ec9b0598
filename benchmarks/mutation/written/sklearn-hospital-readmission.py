# Predicts readmission within 30 days with scaled and one-hot columns, and lists the odds ratios.
# %%
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import OneHotEncoder, StandardScaler
# %%
rs = np.random.RandomState(5)
df = pd.DataFrame({
    "age": rs.randint(30, 92, 160),
    "days": rs.poisson(5, 160),
    "drugs": rs.poisson(8, 160),
    "ward": rs.choice(["cardio", "renal", "surgery", "geriatric"], 160),
})
df["back"] = (df.age / 30 + df.days / 4 + rs.randn(160) > 3.6).astype(int)
# %%
numeric = ["age", "days", "drugs"]
train, test = train_test_split(df, test_size=0.3, random_state=1)
scaler = StandardScaler().fit(train[numeric])
wards = OneHotEncoder(sparse_output=False).fit(train[["ward"]])

def prepare(frame):
    return np.hstack([scaler.transform(frame[numeric]), wards.transform(frame[["ward"]])])

X_train = prepare(train)
X_test = prepare(test)
# %%
clf = LogisticRegression().fit(X_train, train["back"])
risk = clf.predict_proba(X_test)[:, 1]
# %%
auc = roc_auc_score(test["back"], risk)
names = numeric + list(wards.get_feature_names_out())
odds_ratio = pd.Series(np.exp(clf.coef_[0]), index=names)
# %%
patient = prepare(test.iloc[[0]])[0]
patient_risk = clf.predict_proba(patient.reshape(1, -1))[0, 1]
