# Models the resale price of concert tickets from the seat, the genre and the days left.
# %%
import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.preprocessing import OneHotEncoder

rng = np.random.default_rng(52)
tickets = pd.DataFrame({
    "section": rng.choice(["floor", "lower", "upper"], 110),
    "genre": rng.choice(["pop", "rock", "jazz", "rap"], 110),
    "days_left": rng.integers(1, 90, 110),
    "face_value": rng.uniform(30, 120, 110),
})
tickets["resale"] = tickets.face_value * (1.8 - tickets.days_left / 150) + 25 * (tickets.section == "floor")
tickets.loc[::13, "face_value"] = np.nan
# %%
imputer = SimpleImputer(strategy="median")
tickets["face_value"] = imputer.fit_transform(tickets[["face_value"]]).ravel()
past, upcoming = tickets.iloc[:85].copy(), tickets.iloc[85:].copy()
# %%
cat_cols, num_cols = ["section", "genre"], ["days_left", "face_value"]
ohe = OneHotEncoder(sparse_output=False).fit(past[cat_cols])

def features(frame):
    return np.concatenate([frame[num_cols].to_numpy(), ohe.transform(frame[cat_cols])], axis=1)

A_past, A_upcoming = features(past), features(upcoming)
names = num_cols + list(ohe.get_feature_names_out())
# %%
reg = Ridge(alpha=0.5)
reg.fit(A_past, np.log(past["resale"]))
effects = pd.Series(reg.coef_, index=names)
# %%
estimate = np.exp(reg.predict(A_upcoming))
# %%
upcoming["estimate"] = estimate
mae = mean_absolute_error(upcoming["resale"], estimate)
# %%
countdown = np.tile(A_upcoming[0], (6, 1))
countdown[:, 0] = [60, 30, 14, 7, 3, 1]
price_path = np.exp(reg.predict(countdown))
