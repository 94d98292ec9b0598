# Predicts how late invoices are paid, validated forward in time, with a range from the forest's trees.
# %%
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import TimeSeriesSplit
# %%
gen = np.random.default_rng(30)
ledger = pd.DataFrame({
    "amount": gen.lognormal(7, 0.6, 100),
    "terms": gen.choice([14, 30, 60], 100),
    "sector": gen.choice(["retail", "public", "building", "media"], 100),
})
ledger["days_late"] = ledger.amount / 200 + 9 * (ledger.sector == "public") + gen.normal(0, 2, 100)
ledger["previous_late"] = ledger["days_late"].shift(1)
usable = ledger.dropna()
# %%
inputs = pd.get_dummies(usable.drop(columns="days_late"))
X = inputs.to_numpy(dtype=float)
y = usable["days_late"].to_numpy()
# %%
forest = RandomForestRegressor(n_estimators=6, max_depth=4, random_state=1)
N_SPLITS = 3
rmse = np.zeros(N_SPLITS)
for fold, (before, after) in enumerate(TimeSeriesSplit(n_splits=N_SPLITS).split(X)):
    forest.fit(X[before], y[before])
    rmse[fold] = root_mean_squared_error(y[after], forest.predict(X[after]))
importance = pd.Series(forest.feature_importances_, index=inputs.columns)
# %%
open_items = pd.DataFrame({"amount": [900.0, 2500.0], "terms": [30, 60], "sector": ["public", "media"]})
open_items["previous_late"] = y[-2:]
X_open = pd.get_dummies(open_items).reindex(columns=inputs.columns, fill_value=0).to_numpy(dtype=float)
# %%
per_tree = np.array([tree.predict(X_open) for tree in forest.estimators_])
open_items["expected"] = per_tree.mean(axis=0)
open_items[["early", "late"]] = np.quantile(per_tree, [0.1, 0.9], axis=0).T
print(open_items)
