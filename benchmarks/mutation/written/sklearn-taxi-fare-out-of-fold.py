# A competition baseline for taxi fares: out-of-fold boosting, test predictions averaged over the folds.
# %%
import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold

class CFG:
    folds = 4
    seed = 2024
    features = ("km", "hour", "riders", "km_squared", "night")
# %%
def fake_trips(size):
    return pd.DataFrame({
        "km": np.random.exponential(5, size),
        "hour": np.random.randint(0, 24, size),
        "riders": np.random.randint(1, 5, size),
    })

train_df, test_df = fake_trips(310), fake_trips(90)
train_df["fare"] = 3 + 1.8 * train_df["km"] + np.random.gamma(2, 1, len(train_df))
# %%
train_df = train_df[train_df["km"] > 0.4].reset_index(drop=True)
n_train = len(train_df)
both = pd.concat([train_df, test_df], ignore_index=True)
both["km_squared"] = both["km"] ** 2
both["night"] = np.where((both["hour"] < 6) | (both["hour"] > 21), 1, 0)
matrix = both[list(CFG.features)].to_numpy()
X, X_sub = matrix[:n_train], matrix[n_train:]
y = np.log1p(train_df["fare"])
# %%
oof = np.zeros(n_train)
sub_preds = np.zeros((len(X_sub), CFG.folds))
kf = KFold(CFG.folds, shuffle=True, random_state=CFG.seed)
# %%
for fold, (trn_idx, val_idx) in enumerate(kf.split(X)):
    gbm = GradientBoostingRegressor(n_estimators=20, random_state=CFG.seed)
    gbm.fit(X[trn_idx], y.iloc[trn_idx])
    oof[val_idx] = gbm.predict(X[val_idx])
    sub_preds[:, fold] = gbm.predict(X_sub)
print("CV RMSLE", root_mean_squared_error(y, oof))
# %%
fares = np.expm1(sub_preds.mean(axis=1))
submission = pd.DataFrame({"id": test_df.index, "fare": fares})
print(submission.head())
