# Routes support tickets of different lengths to a team, with a collate function and a packed LSTM.
# %%
import pandas as pd
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence
from torch.utils.data import DataLoader
# %%
tickets = pd.DataFrame({
    "text": ["cannot log in", "charged twice for my order", "parcel is late", "reset my password now please",
             "refund please", "where is my parcel", "the invoice shows the wrong total"] * 2,
    "team": ["account", "billing", "shipping", "account", "billing", "shipping", "billing"] * 2,
})
words = sorted({w for line in tickets.text for w in line.split()})
stoi = {w: i + 1 for i, w in enumerate(words)}
teams = sorted(tickets.team.unique())

def encode(line):
    return torch.tensor([stoi[w] for w in line.split()])

pairs = [(encode(row.text), teams.index(row.team)) for row in tickets.itertuples()]
# %%
def collate(batch):
    seqs, labels = zip(*batch)
    lengths = torch.tensor([len(s) for s in seqs])
    return pad_sequence(seqs, batch_first=True), lengths, torch.tensor(labels)

train_dl = DataLoader(pairs, batch_size=5, collate_fn=collate)
# %%
class Router(nn.Module):
    def __init__(self, n_words, n_teams, width=18):
        super().__init__()
        self.emb = nn.Embedding(n_words, 12, padding_idx=0)
        self.lstm = nn.LSTM(12, width, num_layers=2, batch_first=True, bidirectional=True)
        self.fc = nn.Linear(width * 2, n_teams)

    def forward(self, ids, lengths):
        packed = pack_padded_sequence(self.emb(ids), lengths, batch_first=True, enforce_sorted=False)
        _, (h, c) = self.lstm(packed)
        return self.fc(torch.cat([h[-2], h[-1]], dim=1))

router = Router(len(stoi) + 1, len(teams))
# %%
loss_fn = nn.CrossEntropyLoss()
sgd = torch.optim.SGD(router.parameters(), lr=0.1)
guesses = []
for ids, lengths, labels in train_dl:
    scores = router(ids, lengths)
    sgd.zero_grad()
    loss_fn(scores, labels).backward()
    sgd.step()
    guesses.extend(scores.argmax(dim=1).tolist())
# %%
tickets["guess"] = guesses
new = encode("my refund is late")
answer = router(new.unsqueeze(0), torch.tensor([len(new)]))
print(teams[answer.argmax().item()])
