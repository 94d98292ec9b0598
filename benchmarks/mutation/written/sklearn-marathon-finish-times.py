# Predicts marathon finishing times from training logs, with imputation and cross-validation by hand.
# %%
import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import KFold
# %%
runners = pd.DataFrame({
    "weekly_km": np.random.uniform(30, 130, 83),
    "long_run": np.random.uniform(18, 36, 83),
    "age": np.random.randint(20, 62, 83),
    "vo2max": np.random.normal(52, 6, 83),
})
runners["finish"] = 400 - 0.8 * runners.weekly_km - 2 * runners.vo2max + np.random.normal(0, 8, 83)
runners.loc[::9, "vo2max"] = np.nan
# %%
predictors = runners.drop(columns="finish")
minutes = runners["finish"].values
imputer = SimpleImputer(strategy="median")
filled = pd.DataFrame(imputer.fit_transform(predictors), columns=predictors.columns)
# %%
oof = np.zeros(len(filled))
fold_mae = []
for fit_rows, val_rows in KFold(4, shuffle=True, random_state=0).split(filled):
    ridge = Ridge(alpha=2.0).fit(filled.values[fit_rows], minutes[fit_rows])
    oof[val_rows] = ridge.predict(filled.values[val_rows])
    fold_mae.append(mean_absolute_error(minutes[val_rows], oof[val_rows]))
# %%
km_only = LinearRegression().fit(filled[["weekly_km"]].values, minutes)
km_grid = np.linspace(30, 130, 21).reshape(-1, 1)
# %%
trend = km_only.predict(km_grid)
me = [[70, 30, 41, 50]]
my_time = ridge.predict(me)[0]
print(f"about {my_time:.0f} minutes, give or take {np.mean(fold_mae):.0f}")
