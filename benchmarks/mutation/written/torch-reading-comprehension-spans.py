# Points at the first and last word of the answer in a passage, with bilinear attention on the question.
# %%
import torch
from torch import nn

VOCAB, EMB, HID = 60, 12, 9
n, passage_len, question_len = 14, 22, 5
passage = torch.randint(1, VOCAB, (n, passage_len))
lengths = torch.randint(15, passage_len + 1, (n,))
first = torch.randint(0, 10, (n,))
question = torch.stack([passage[i, s:s + question_len] for i, s in enumerate(first)])
# %%
spans = torch.stack([first, first + 2], dim=1)
is_pad = torch.arange(passage_len)[None, :] >= lengths[:, None]
# %%
class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(VOCAB, EMB)
        self.p_rnn = nn.GRU(EMB, HID, batch_first=True, bidirectional=True)
        self.q_proj = nn.Linear(EMB, 2 * HID)
        self.pointer = nn.Linear(4 * HID, 2)

    def forward(self, p, q, pad):
        P, _ = self.p_rnn(self.words(p))
        Q = self.q_proj(self.words(q))
        affinity = torch.bmm(P, Q.transpose(1, 2))
        aligned = affinity.softmax(dim=2) @ Q
        both = self.pointer(torch.cat([P, aligned], dim=-1))
        both = both.masked_fill(pad.unsqueeze(-1), -1e4)
        return both[..., 0], both[..., 1]

reader = Reader()
# %%
ce = nn.CrossEntropyLoss()
opt = torch.optim.Adamax(reader.parameters(), lr=0.02)
for step in range(5):
    start_logits, end_logits = reader(passage, question, is_pad)
    loss = ce(start_logits, spans[:, 0]) + ce(end_logits, spans[:, 1])
    opt.zero_grad()
    loss.backward()
    opt.step()
# %%
found = torch.stack((start_logits.argmax(1), end_logits.argmax(1)), 1)
exact_match = (found == spans).all(dim=1).float().mean()
first_word = passage.gather(1, found[:, :1])
