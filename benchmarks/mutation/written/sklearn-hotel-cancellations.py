# Predicts which hotel bookings get cancelled with a random forest, and looks at what matters most.
# %%
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import classification_report, roc_auc_score
from sklearn.model_selection import train_test_split
# %%
n = 240
bookings = pd.DataFrame({
    "lead_time": np.random.randint(0, 300, n),
    "nights": np.random.randint(1, 12, n),
    "rate": np.random.gamma(9, 12, n),
    "channel": np.random.choice(["agent", "direct", "online"], n),
    "deposit": np.random.choice(["none", "paid"], n),
})
bookings["cancelled"] = (bookings["lead_time"] + np.random.normal(0, 70, n) > 180).astype(int)
# %%
encoded = pd.get_dummies(bookings, columns=["channel", "deposit"], dtype=int)
X = encoded.drop(columns="cancelled")
y = encoded["cancelled"]
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, stratify=y, random_state=1)
# %%
rf = RandomForestClassifier(n_estimators=15, max_depth=4, random_state=1)
rf.fit(X_train, y_train)
y_pred = rf.predict(X_test)
y_score = rf.predict_proba(X_test)[:, 1]
# %%
print(classification_report(y_test, y_pred, target_names=["stayed", "cancelled"]))
print("AUC:", roc_auc_score(y_test, y_score))
# %%
importance = pd.Series(rf.feature_importances_, index=X.columns).sort_values()
plt.barh(importance.index, importance.values)
plt.title("What the forest looks at")
plt.show()
# %%
review = X_test.copy()
review["risk"] = y_score
riskiest = review.sort_values("risk").iloc[[-1]].drop(columns="risk")
print(rf.predict(riskiest))
