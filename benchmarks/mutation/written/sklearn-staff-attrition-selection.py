# Who leaves the company? Impute, select the best features, and check that the probabilities are calibrated.
# %%
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
from sklearn.calibration import calibration_curve
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
# %%
staff_count = 275
measures = ["age", "tenure", "income", "commute", "overtime", "rating", "trainings", "satisfaction"]
hr = pd.DataFrame(np.random.randn(staff_count, len(measures)), columns=measures)
odds = hr["overtime"] - hr["satisfaction"] + 0.5 * hr["commute"] - 1
hr["Attrition"] = np.where(np.random.logistic(size=staff_count) < odds, "Yes", "No")
hr.loc[hr.sample(20, random_state=0).index, "income"] = np.nan
hr.loc[hr.sample(9, random_state=1).index, "age"] = np.nan
# %%
hr = hr.dropna(subset=["age"])
imp = SimpleImputer(strategy="median")
hr["income"] = imp.fit_transform(hr[["income"]]).ravel()
left = hr["Attrition"].map({"No": 0, "Yes": 1})
feats = hr.drop("Attrition", axis=1)
# %%
selector = SelectKBest(f_classif, k=3)
best = selector.fit_transform(feats.values, left)
picked = feats.columns[selector.get_support()]
f_table = pd.DataFrame({"feature": feats.columns, "F": selector.scores_})
print(f_table.sort_values("F", ascending=False))
# %%
logit = LogisticRegression()
p_leave = cross_val_predict(logit, best, left, cv=5, method="predict_proba")[:, 1]
logit.fit(best, left)
odds_ratios = pd.Series(np.exp(logit.coef_).ravel(), index=picked)
# %%
observed, promised = calibration_curve(left, p_leave, n_bins=6)
plt.plot(promised, observed, marker="o")
plt.plot([0, 1], [0, 1], "k--")
plt.show()
# %%
new_hires = np.random.randn(4, len(measures))
print(logit.predict_proba(selector.transform(new_hires)).round(2))
