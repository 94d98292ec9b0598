# Tells English, German and Spanish phrases apart from hashed letter trigrams.
# %%
import zlib

import torch
import torch.nn as nn
from torch.nn.utils.rnn import pad_sequence

phrases = {
    "en": ["the weather is nice", "where is the station", "thank you very much", "see you there"],
    "de": ["das wetter ist schoen", "wo ist der bahnhof", "vielen dank", "bis gleich"],
    "es": ["hace buen tiempo", "donde esta la estacion", "muchas gracias", "hasta luego"],
}
buckets, emb_dim = 97, 16
# %%
def trigram_ids(text):
    ids = [1 + zlib.crc32(text[i:i + 3].encode()) % buckets for i in range(len(text) - 2)]
    return torch.tensor(ids)

langs = list(phrases)
seqs = [trigram_ids(p) for lang in langs for p in phrases[lang]]
target = torch.tensor([k for k, lang in enumerate(langs) for _ in phrases[lang]])
batch = pad_sequence(seqs, batch_first=True)
# %%
class FastText(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(buckets + 1, emb_dim, padding_idx=0)
        self.out = nn.Linear(emb_dim, len(langs))

    def forward(self, ids):
        keep = (ids != 0).unsqueeze(-1)
        summed = (self.table(ids) * keep).sum(dim=1)
        return self.out(summed / keep.sum(dim=1))

clf = FastText()
# %%
criterion = nn.CrossEntropyLoss()
optimizer = torch.optim.Adam(clf.parameters(), lr=0.05)
for epoch in range(20):
    optimizer.zero_grad()
    output = clf(batch)
    loss = criterion(output, target)
    loss.backward()
    optimizer.step()
# %%
predicted = output.argmax(1)
n_right = predicted.eq(target).sum().item()
query = trigram_ids("wo ist das wetter")[None, :]
probs = clf(query).softmax(-1).detach()
print(langs[probs.argmax().item()], n_right)
