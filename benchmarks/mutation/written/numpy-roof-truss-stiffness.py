# The direct stiffness method for a pin-jointed roof truss, from a structures course.
# %%
import numpy as np
import matplotlib.pyplot as plt
# %%
E, AREA = 200e9, 6e-4
nodes = np.array([[0, 0], [3, 0], [6, 0], [1.5, 2], [4.5, 2]])
bars = np.array([[0, 1], [1, 2], [0, 3], [3, 1], [1, 4], [4, 2], [3, 4]])
n_dof = 2 * len(nodes)
supports = [0, 1, 5]
# %%
def bar_matrix(start, end):
    delta = end - start
    length = np.linalg.norm(delta)
    c, s = delta / length
    g = np.array([-c, -s, c, s])
    return E * AREA / length * np.outer(g, g)

K = np.zeros((n_dof, n_dof))
for i, j in bars:
    dofs = [2 * i, 2 * i + 1, 2 * j, 2 * j + 1]
    K[np.ix_(dofs, dofs)] += bar_matrix(nodes[i], nodes[j])
# %%
loads = np.zeros(n_dof)
loads[[7, 9]] = -15e3
free = np.setdiff1d(np.arange(n_dof), supports)
K_free = K[free][:, free]
# %%
u = np.zeros(n_dof)
u[free] = np.linalg.solve(K_free, loads[free])
print("reactions", (K @ u - loads)[supports])
moved = nodes + 300 * u.reshape(-1, 2)
# %%
spans = nodes[bars[:, 1]] - nodes[bars[:, 0]]
lengths = np.linalg.norm(spans, axis=1)
directions = spans / lengths[:, None]
shift = u.reshape(-1, 2)[bars]
stretch = np.sum((shift[:, 1] - shift[:, 0]) * directions, axis=1)
forces = E * AREA * stretch / lengths
# %%
for bar, force in zip(bars, forces):
    plt.plot(moved[bar, 0], moved[bar, 1], color="red" if force > 0 else "blue")
plt.axis("equal")
plt.show()
