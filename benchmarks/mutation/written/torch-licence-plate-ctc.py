# Reads licence plates with a small CRNN and the CTC loss.
# %%
import itertools
import torch
from torch import nn
# %%
ALPHABET = "ABCEHK0123456789"
plates = ["AB123", "K9041C", "HE77", "C058BA1", "E362", "BK5519"]
char2idx = {ch: i for i, ch in enumerate(ALPHABET, start=1)}
scans = torch.rand(len(plates), 1, 16, 60)
targets = torch.cat([torch.tensor([char2idx[ch] for ch in p]) for p in plates])
target_lengths = torch.tensor([len(p) for p in plates])
# %%
class CRNN(nn.Module):
    def __init__(self, n_symbols, rnn_size=21):
        super().__init__()
        self.cnn = nn.Sequential(
            nn.Conv2d(1, 5, 3, 1, 1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(5, 9, 3, 1, 1),
            nn.ReLU(),
            nn.MaxPool2d((2, 1)),
        )
        self.rnn = nn.LSTM(9 * 4, rnn_size, bidirectional=True)
        self.classifier = nn.Linear(2 * rnn_size, n_symbols)

    def forward(self, images):
        fmap = self.cnn(images)
        n, c, h, w = fmap.size()
        columns = fmap.view(n, c * h, w).permute(2, 0, 1)
        seq, _ = self.rnn(columns)
        return self.classifier(seq).log_softmax(2)
# %%
reader = CRNN(len(ALPHABET) + 1)
ctc = nn.CTCLoss(blank=0)
opt = torch.optim.Adam(reader.parameters())
for epoch in range(3):
    log_probs = reader(scans)
    input_lengths = torch.full((len(plates),), log_probs.size(0))
    loss = ctc(log_probs, targets, input_lengths, target_lengths)
    opt.zero_grad()
    loss.backward()
    opt.step()
# %%
def greedy_decode(path):
    return "".join(ALPHABET[k - 1] for k, _ in itertools.groupby(path.tolist()) if k != 0)

best_paths = reader(scans).argmax(2).T
for i, path in enumerate(best_paths):
    print(plates[i], "->", greedy_decode(path))
