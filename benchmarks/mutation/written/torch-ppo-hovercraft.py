# PPO with a Gaussian policy keeps a toy hovercraft near the origin.
# %%
import numpy as np
import torch
from torch import nn
from torch.distributions import Normal
# %%
class Hover:
    obs_dim, act_dim = 6, 3

    def reset(self):
        self.pos, self.vel = np.random.randn(3), np.zeros(3)
        return np.concatenate([self.pos, self.vel])

    def step(self, thrust):
        self.vel += 0.1 * thrust
        self.pos += 0.1 * self.vel
        return np.hstack([self.pos, self.vel]), -float(self.pos @ self.pos)

env = Hover()
# %%
actor = nn.Sequential(nn.Linear(env.obs_dim, 32), nn.Tanh(), nn.Linear(32, env.act_dim))
critic = nn.Sequential(nn.Linear(env.obs_dim, 32), nn.Tanh(), nn.Linear(32, 1))
log_std = nn.Parameter(torch.zeros(env.act_dim))
optim = torch.optim.Adam([*actor.parameters(), *critic.parameters(), log_std], lr=3e-4)
# %%
HORIZON = 40
buf = {"obs": [], "act": [], "logp": [], "rew": []}
obs = env.reset()
with torch.no_grad():
    for t in range(HORIZON):
        o = torch.as_tensor(obs, dtype=torch.float32)
        pi = Normal(actor(o), log_std.exp())
        a = pi.sample()
        obs, r = env.step(a.numpy())
        buf["obs"].append(o)
        buf["act"].append(a)
        buf["logp"].append(pi.log_prob(a).sum())
        buf["rew"].append(r)
# %%
states, actions = torch.stack(buf["obs"]), torch.stack(buf["act"])
old_logp = torch.stack(buf["logp"])
returns = torch.zeros(HORIZON)
running = 0.0
for t in reversed(range(HORIZON)):
    running = buf["rew"][t] + 0.97 * running
    returns[t] = running
adv = returns - critic(states).squeeze(-1).detach()
# %%
for idx in torch.randperm(HORIZON).split(16):
    logp = Normal(actor(states[idx]), log_std.exp()).log_prob(actions[idx]).sum(-1)
    ratio = (logp - old_logp[idx]).exp()
    surrogate = torch.min(ratio * adv[idx], ratio.clamp(0.8, 1.2) * adv[idx])
    loss = -surrogate.mean() + 0.5 * (critic(states[idx]).squeeze(-1) - returns[idx]).pow(2).mean()
    optim.zero_grad()
    loss.backward()
    optim.step()
