# Predicts heating and cooling load together, with a home-made transformer in a pipeline and a learning curve.
# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
# %%
design_cols = ["wall", "roof", "height", "glazing"]
load_cols = ["heating", "cooling"]
data = pd.DataFrame(np.random.uniform([240, 110, 3, 0], [420, 220, 7, 0.4], (180, 4)), columns=design_cols)
effects = np.array([[0.05, -0.02, 3, 20], [0.03, -0.01, 4, 14]])
data[load_cols] = data[design_cols].values @ effects.T + np.random.randn(180, 2)
# %%
class AddRatio(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        wall_to_roof = X[:, 0] / X[:, 1]
        return np.c_[X, wall_to_roof]

pipe = make_pipeline(AddRatio(), StandardScaler(), Ridge(alpha=0.5))
# %%
is_train = np.random.rand(len(data)) < 0.75
X_fit, Y_fit = data.loc[is_train, design_cols].values, data.loc[is_train, load_cols].values
X_val, Y_val = data.loc[~is_train, design_cols].values, data.loc[~is_train, load_cols].values
# %%
pipe.fit(X_fit, Y_fit)
Y_hat = pipe.predict(X_val)
r2 = r2_score(Y_val, Y_hat, multioutput="raw_values")
coef_table = pd.DataFrame(pipe[-1].coef_, index=load_cols, columns=design_cols + ["ratio"])
print(coef_table.round(2))
# %%
sizes, train_r2, val_r2 = learning_curve(pipe, X_fit, Y_fit, train_sizes=np.linspace(0.2, 1, 5), cv=3)
fig, panels = plt.subplots(1, 3, figsize=(12, 3))
for j, load in enumerate(load_cols):
    panels[j].scatter(Y_val[:, j], Y_hat[:, j])
    panels[j].set_title(f"{load}: R2 = {r2[j]:.2f}")
panels[2].plot(sizes, val_r2.mean(axis=1))
plt.show()
