# How ridge and lasso shrink the coefficients on the diabetes data, with a validation curve.
# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn import datasets, linear_model, metrics, model_selection, preprocessing
# %%
diabetes = datasets.load_diabetes(as_frame=True)
df = diabetes.frame
predictors = [c for c in df.columns if c != "target"]
train, holdout = model_selection.train_test_split(df, test_size=0.2, random_state=3)
# %%
sc = preprocessing.StandardScaler()
Xtr = sc.fit_transform(train[predictors].values)
Xho = sc.transform(holdout[predictors].values)
ytr, yho = train["target"].values, holdout["target"].values
# %%
alphas = np.logspace(-1, 1.5, 12)
coefs = []
for alpha in alphas:
    lasso = linear_model.Lasso(alpha=alpha).fit(Xtr, ytr)
    coefs.append(lasso.coef_)
path = pd.DataFrame(coefs, index=alphas, columns=predictors)
# %%
fit_scores, cv_scores = model_selection.validation_curve(
    linear_model.Ridge(), Xtr, ytr, param_name="alpha", param_range=alphas, cv=4
)
cv_mean = cv_scores.mean(axis=1)
cv_std = cv_scores.std(axis=1)
# %%
fig, axes = plt.subplots(ncols=2, figsize=(10, 4))
axes[0].semilogx(alphas, path.values)
axes[1].semilogx(alphas, cv_mean)
axes[1].fill_between(alphas, cv_mean - cv_std, cv_mean + cv_std, alpha=0.2)
plt.show()
# %%
survivors = path.iloc[7].values != 0
final = linear_model.Ridge(alpha=alphas[cv_mean.argmax()])
final.fit(Xtr[:, survivors], ytr)
guess = final.predict(Xho[:, survivors])
print("kept", np.array(predictors)[survivors])
print("MAE", metrics.mean_absolute_error(yho, guess))
