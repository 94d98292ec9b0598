# Compares four classifiers that recommend a crop from soil tests, and lets them vote.
# %%
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import ConfusionMatrixDisplay, accuracy_score, confusion_matrix, log_loss
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
# %%
ideal = {"rice": [80, 45, 40, 6.4, 230], "maize": [75, 50, 20, 6.2, 85], "lentil": [20, 68, 19, 6.9, 45]}
tests = ["N", "P", "K", "ph", "rain"]
parts = []
for crop, needs in ideal.items():
    part = pd.DataFrame(np.random.normal(1, 0.3, (44, 5)) * needs, columns=tests)
    parts.append(part.assign(crop=crop))
soil = pd.concat(parts, ignore_index=True)
# %%
inputs = soil[tests].values
answers = soil["crop"].values
x_tr, x_te, y_tr, y_te = train_test_split(inputs, answers, test_size=0.3, random_state=5)
# %%
models = {
    "lda": LinearDiscriminantAnalysis(),
    "bayes": GaussianNB(),
    "knn": KNeighborsClassifier(7),
    "tree": DecisionTreeClassifier(max_depth=3, random_state=5),
}
results, probas = [], []
for name, model in models.items():
    model.fit(x_tr, y_tr)
    probas.append(model.predict_proba(x_te))
    results.append([name, model.score(x_te, y_te), log_loss(y_te, probas[-1])])
# %%
board = pd.DataFrame(results, columns=["model", "accuracy", "log_loss"])
blend = np.average(probas, axis=0, weights=board["accuracy"])
crops = models["lda"].classes_
voted = crops[blend.argmax(axis=1)]
# %%
print("vote", accuracy_score(y_te, voted))
ConfusionMatrixDisplay(confusion_matrix(y_te, voted), display_labels=crops).plot()
plt.show()
# %%
my_field = np.array([[70, 48, 22, 6.0, 90]])
print(models["bayes"].predict(my_field))
