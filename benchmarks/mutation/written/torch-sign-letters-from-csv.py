# A small CNN for hand signs whose pixels come as the columns of a table, as in Kaggle's CSV files.
# %%
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
import torch
import torch.nn as nn
import torch.nn.functional as F
# %%
SIDE = 14
letters = ["A", "B", "C", "D", "E"]
table = pd.DataFrame(np.random.randint(0, 256, (90, SIDE * SIDE))).add_prefix("pixel")
table.insert(0, "label", np.random.randint(0, len(letters), 90))
# %%
pixels = table.iloc[:, 1:].values / 255
images = torch.tensor(pixels, dtype=torch.float32).reshape(-1, 1, SIDE, SIDE)
labels = torch.tensor(table["label"].values)
loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(images, labels), batch_size=24)
# %%
class SignNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 6, kernel_size=3, padding=1)
        self.conv2 = nn.Conv2d(6, 10, kernel_size=3)
        self.fc = nn.Linear(10 * 5 * 5, len(letters))

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.relu(self.conv2(x))
        x = torch.flatten(x, 1)
        return self.fc(x)

cnn = SignNet()
# %%
sgd = torch.optim.SGD(cnn.parameters(), lr=0.05)
for epoch in range(3):
    hits = 0
    for data, target in loader:
        sgd.zero_grad()
        output = cnn(data)
        F.cross_entropy(output, target).backward()
        sgd.step()
        _, predicted = torch.max(output, 1)
        hits += (predicted == target).sum().item()
    print(epoch, hits / len(images))
# %%
sample = images[7]
answer = cnn(sample.unsqueeze(0)).argmax().item()
plt.imshow(sample.squeeze(), cmap="gray")
plt.title(letters[answer])
plt.show()
