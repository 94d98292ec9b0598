# Predicts the winner of an arena match from the state of the game after ten minutes.
# %%
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler
# %%
n = 160
df = pd.DataFrame({
    'gold_diff': np.random.normal(0, 1500, n),
    'kills': np.random.poisson(6, n),
    'deaths': np.random.poisson(6, n),
    'towers': np.random.randint(0, 3, n),
    'wards': np.random.poisson(18, n),
})
df['blue_wins'] = (df.gold_diff / 900 + 0.3 * (df.kills - df.deaths) + np.random.randn(n) > 0).astype(int)
# %%
X = df.drop('blue_wins', axis=1)
y = df['blue_wins']
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=7)
# %%
mm = MinMaxScaler()
X_train_s = mm.fit_transform(X_train)
X_test_s = mm.transform(X_test)
logreg = LogisticRegression().fit(X_train_s, y_train)
# %%
win_prob = logreg.predict_proba(X_test_s)[:, 1]
y_hat = logreg.predict(X_test_s)
# %%
auc = roc_auc_score(y_test, win_prob)
print(classification_report(y_test, y_hat, target_names=['red', 'blue']))
weights = pd.DataFrame({'feature': X.columns, 'weight': logreg.coef_[0]})
# %%
live = np.array([850, 7, 4, 1, 20]).reshape(1, -1)
live_prob = logreg.predict_proba(mm.transform(live))[0, 1]
