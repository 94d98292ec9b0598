# Learns when to hit or stand in a simplified blackjack with REINFORCE.
# %%
import numpy as np
import torch
import torch.nn as nn
from torch.distributions import Categorical

def card():
    return min(np.random.randint(1, 14), 10)

def observe(total, dealer, n_cards):
    return np.array([total / 21, dealer / 10, n_cards / 5])
# %%
policy = nn.Sequential(nn.Linear(3, 18), nn.ReLU(), nn.Linear(18, 2))
trainer = torch.optim.Adam(policy.parameters(), lr=0.02)
# %%
def play_hand():
    total, dealer, seen, acts = card() + card(), card(), [], []
    while total <= 21:
        obs = torch.from_numpy(observe(total, dealer, len(acts) + 2)).float()
        action = Categorical(logits=policy(obs)).sample().item()
        seen.append(obs)
        acts.append(action)
        if action == 0:
            break
        total += card()
    while dealer < 17:
        dealer += card()
    won = total <= 21 and (dealer > 21 or total > dealer)
    return seen, acts, 1.0 if won else -1.0
# %%
states, actions, returns = [], [], []
for hand in range(30):
    seen, acts, reward = play_hand()
    states.extend(seen)
    actions.extend(acts)
    returns.extend([reward] * len(acts))
# %%
S = torch.stack(states)
A = torch.LongTensor(actions)
G = torch.tensor(returns)
log_p = policy(S).log_softmax(dim=1).gather(1, A.view(-1, 1)).squeeze(1)
objective = -(log_p * (G - G.mean())).mean()
objective.backward()
trainer.step()
# %%
grid = torch.FloatTensor(np.array([observe(t, d, 2) for t in range(12, 21) for d in range(1, 11)]))
hit_chance = policy(grid).softmax(dim=1)[:, 1].detach()
chart = hit_chance.reshape(9, 10)
