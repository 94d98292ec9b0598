# A recurrent cell written from scratch follows a cyclist's heart rate from power, cadence and slope.
# %%
import numpy as np
import torch
from torch import nn
# %%
minutes = 90
power = 200 + 60 * np.sin(np.arange(minutes) / 6)
cadence = np.random.normal(88, 4, minutes)
slope = np.random.uniform(-3, 7, minutes)
pulse = 70 + 0.35 * np.convolve(power, np.ones(4) / 4, mode="same")
ride = np.column_stack([power, cadence, slope, pulse])
ride = (ride - ride.mean(0)) / ride.std(0)
# %%
span = 15
chunks = torch.tensor(ride).float().reshape(-1, span, 4)
effort = chunks[:, :, :3]
hr = chunks[:, :, 3]
# %%
class PulseRNN(nn.Module):
    def __init__(self, n_in, n_hidden):
        super().__init__()
        self.n_hidden = n_hidden
        self.i2h = nn.Linear(n_in + n_hidden, n_hidden)
        self.h2o = nn.Linear(n_hidden, 1)

    def forward(self, seq):
        state = torch.zeros(seq.shape[0], self.n_hidden)
        beats = []
        for t in range(seq.shape[1]):
            state = torch.tanh(self.i2h(torch.cat((seq[:, t], state), 1)))
            beats.append(self.h2o(state))
        return torch.cat(beats, dim=1)

rnn = PulseRNN(3, 10)
# %%
trainer = torch.optim.Adam(rnn.parameters(), lr=0.02)
for k in range(5):
    cost = ((rnn(effort) - hr) ** 2).mean()
    trainer.zero_grad()
    cost.backward()
    trainer.step()
# %%
whole_ride = torch.tensor(ride[:, :3], dtype=torch.float32).unsqueeze(0)
bpm = rnn(whole_ride).detach().numpy().ravel() * pulse.std() + pulse.mean()
mae_bpm = np.abs(bpm - pulse).mean()
