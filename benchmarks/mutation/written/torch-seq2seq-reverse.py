# An encoder and a decoder with additive attention learn to reverse strings of symbols.
# %%
import torch
import torch.nn as nn
import torch.nn.functional as F
# %%
CFG = {"vocab": 13, "emb": 10, "hid": 22, "len": 7, "batch": 9}
SOS = 0

def make_batch():
    src = torch.randint(1, CFG["vocab"], (CFG["batch"], CFG["len"]))
    return src, src.flip(1)
# %%
class Encoder(nn.Module):
    def __init__(self, vocab, emb, hid):
        super().__init__()
        self.embedding = nn.Embedding(vocab, emb)
        self.rnn = nn.GRU(emb, hid, batch_first=True)

    def forward(self, src):
        outputs, hidden = self.rnn(self.embedding(src))
        return outputs, hidden[-1]
# %%
class Decoder(nn.Module):
    def __init__(self, vocab, emb, hid):
        super().__init__()
        self.embedding = nn.Embedding(vocab, emb)
        self.attn = nn.Linear(2 * hid, 1)
        self.cell = nn.GRUCell(emb + hid, hid)
        self.out = nn.Linear(hid, vocab)

    def forward(self, token, state, memory):
        query = state.unsqueeze(1).expand(-1, memory.size(1), -1)
        weights = F.softmax(self.attn(torch.cat((query, memory), dim=2)), dim=1)
        context = torch.bmm(weights.transpose(1, 2), memory).squeeze(1)
        state = self.cell(torch.cat((self.embedding(token), context), dim=1), state)
        return self.out(state), state
# %%
enc = Encoder(CFG["vocab"], CFG["emb"], CFG["hid"])
dec = Decoder(CFG["vocab"], CFG["emb"], CFG["hid"])

def translate(src):
    memory, state = enc(src)
    token = torch.full((src.size(0),), SOS)
    steps = []
    for t in range(src.size(1)):
        logits, state = dec(token, state, memory)
        steps.append(logits)
        token = logits.argmax(1)
    return torch.stack(steps, dim=1)
# %%
optimizer = torch.optim.Adam([*enc.parameters(), *dec.parameters()])
for step in range(4):
    src, tgt = make_batch()
    loss = F.cross_entropy(translate(src).reshape(-1, CFG["vocab"]), tgt.reshape(-1))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
# %%
print(translate(torch.tensor([[3, 1, 4, 1, 5]])).argmax(-1))
