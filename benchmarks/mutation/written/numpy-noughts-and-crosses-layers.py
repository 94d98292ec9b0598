# Homework: layer classes with backpropagation judge who is ahead in noughts and crosses.
# %%
import numpy as np

grids = np.random.randint(-1, 2, size=(80, 3, 3))

def who_leads(g):
    lines = np.concatenate([g.sum(0), g.sum(1), [np.trace(g), np.trace(g[::-1])]])
    return int(np.sign(lines.max() + lines.min())) + 1

outcome = np.array([who_leads(g) for g in grids])
# %%
inputs = grids.reshape(len(grids), -1)
targets = np.zeros((outcome.size, 3))
targets[np.arange(outcome.size), outcome] = 1
# %%
class Layer:
    def __init__(self, n_in, n_out):
        self.weights = 0.3 * np.random.randn(n_in, n_out)
        self.bias = np.zeros((1, n_out))

    def forward(self, x):
        self.x = x
        return np.dot(x, self.weights) + self.bias

    def backward(self, grad, lr):
        grad_in = np.dot(grad, self.weights.T)
        self.weights -= lr * np.dot(self.x.T, grad)
        self.bias -= lr * grad.sum(axis=0)
        return grad_in

def softmax(z):
    e = np.exp(z)
    return e / np.sum(e, axis=1, keepdims=True)
# %%
first = Layer(9, 14)
second = Layer(14, 3)
# %%
for epoch in range(30):
    for s in range(0, len(inputs), 20):
        xb, tb = inputs[s:s + 20], targets[s:s + 20]
        hidden = np.tanh(first.forward(xb))
        probs = softmax(second.forward(hidden))
        d_hidden = second.backward((probs - tb) / len(xb), 0.3)
        first.backward(d_hidden * (1 - hidden ** 2), 0.3)
# %%
final = softmax(second.forward(np.tanh(first.forward(inputs))))
score = np.mean(final.argmax(axis=1) == outcome)
