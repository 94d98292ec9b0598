# A random forest rates the injury risk of rugby players from selected training-load features.
# %%
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.metrics import classification_report, confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import LabelEncoder
# %%
cols = ["distance", "sprints", "tackles", "sleep", "soreness", "acute_load", "chronic_load", "age"]
squad = pd.DataFrame(np.random.randn(110, len(cols)), columns=cols)
strain = squad["acute_load"] - squad["sleep"] + 0.5 * squad["tackles"]
squad["risk"] = pd.qcut(strain, 3, labels=["low", "medium", "high"]).astype(str)
# %%
le = LabelEncoder()
target = le.fit_transform(squad["risk"])
feats = squad.iloc[:, :-1].values
Xtr, Xte, ytr, yte = train_test_split(feats, target, test_size=0.2, stratify=target, random_state=7)
# %%
picker = SelectKBest(f_classif, k=5)
Xtr_sel = picker.fit_transform(Xtr, ytr)
Xte_sel = picker.transform(Xte)
kept = np.array(cols)[picker.get_support()]
# %%
forest = RandomForestClassifier(n_estimators=12, max_depth=4, random_state=0)
forest.fit(Xtr_sel, ytr)
pred = forest.predict(Xte_sel)
# %%
matrix = pd.DataFrame(confusion_matrix(yte, pred), index=le.classes_, columns=le.classes_)
print(classification_report(yte, pred, target_names=le.classes_, zero_division=0))
importance = pd.Series(forest.feature_importances_, index=kept).sort_values()
# %%
captain = feats[[14]]
captain_probs = forest.predict_proba(picker.transform(captain))[0]
captain_risk = le.classes_[captain_probs.argmax()]
