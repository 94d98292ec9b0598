# An encoder and a step-by-step decoder learn to write digit strings backwards.
# %%
import torch
import torch.nn.functional as F
from torch import nn, optim

hp = dict(vocab=13, emb=10, enc=18, bs=16, length=7)
SOS = 12

def make_pairs(count):
    src = torch.randint(0, 10, (count, hp["length"]))
    start = torch.full((count, 1), SOS)
    return {"src": src, "tgt": torch.cat((start, src.flip(1)), 1)}

pairs, unseen = make_pairs(56), make_pairs(9)
# %%
class Reader(nn.Module):
    def __init__(self, n_tokens, d_emb, d_enc):
        super().__init__()
        self.lookup = nn.Embedding(n_tokens, d_emb)
        self.rnn = nn.GRU(input_size=d_emb, hidden_size=d_enc)

    def forward(self, src):
        time_major = src.t()
        memory, last = self.rnn(self.lookup(time_major))
        return memory.permute(1, 0, 2), last[0]


class Writer(nn.Module):
    def __init__(self, n_tokens, d_emb, d_enc):
        super().__init__()
        self.lookup = nn.Embedding(n_tokens, d_emb)
        self.cell = nn.GRUCell(d_emb + d_enc, d_enc)
        self.emit = nn.Linear(in_features=2 * d_enc, out_features=n_tokens)

    def forward(self, token, state, memory):
        match = torch.bmm(memory, state.unsqueeze(2))
        focus = match.softmax(dim=1)
        glimpse = (focus * memory).sum(dim=1)
        step_in = torch.cat((self.lookup(token), glimpse), dim=1)
        state = self.cell(step_in, state)
        both = torch.cat((state, glimpse), dim=1)
        return self.emit(both), state


class Coach:
    def __init__(self):
        self.reader = Reader(hp["vocab"], hp["emb"], hp["enc"])
        self.writer = Writer(hp["vocab"], hp["emb"], hp["enc"])
        self.opt = optim.Adam([*self.reader.parameters(), *self.writer.parameters()], 0.01)

    def forced(self, src, prompt):
        memory, state = self.reader(src)
        steps = []
        for pos in range(prompt.size(1)):
            scores, state = self.writer(prompt[:, pos], state, memory)
            steps.append(scores)
        return torch.stack(steps, dim=1)

    def lesson(self, src, tgt):
        scores = self.forced(src, tgt[:, :-1])
        wanted = tgt[:, 1:]
        cost = F.cross_entropy(scores.permute(0, 2, 1), wanted)
        self.opt.zero_grad()
        cost.backward()
        self.opt.step()
        return cost.item()
# %%
coach, costs = Coach(), []
for lap in range(3):
    for picks in torch.randperm(56).split(hp["bs"]):
        costs.append(coach.lesson(pairs["src"][picks], pairs["tgt"][picks]))
# %%
with torch.inference_mode():
    memory, state = coach.reader(unseen["src"])
    written = unseen["tgt"][:, :1]
    for _ in range(hp["length"]):
        scores, state = coach.writer(written[:, -1], state, memory)
        best = scores.argmax(dim=1, keepdim=True)
        written = torch.cat((written, best), dim=1)

hits = written[:, 1:].eq(unseen["src"].flip(1))
by_position = hits.float().mean(dim=0)
print(dict(zip(range(1, 8), by_position.tolist(), strict=True)))
