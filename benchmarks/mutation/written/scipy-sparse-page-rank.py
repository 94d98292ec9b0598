# PageRank of a small made-up wiki with a sparse link matrix, also personalised for a few readers.
# %%
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

n_pages = 60
n_links = 340
damping = 0.85
# %%
rs = np.random.RandomState(8)
edges = rs.randint(0, n_pages, size=(n_links, 2))
edges = edges[edges[:, 0] != edges[:, 1]]
src, dst = edges[:, 0], edges[:, 1]
titles = np.array([f"Article {i}" for i in range(n_pages)])
# %%
weights = np.ones(len(edges))
A = sparse.csr_matrix((weights, (dst, src)), shape=(n_pages, n_pages))
out_degree = np.asarray(A.sum(axis=0)).ravel()
P = A @ sparse.diags(1 / np.maximum(out_degree, 1))
# %%
def power_method(P, teleport, tol=1e-9):
    r = teleport.copy()
    for _ in range(200):
        nxt = damping * (P @ r) + (1 - damping) * teleport
        if np.abs(nxt - r).max() < tol:
            break
        r = nxt
    return r / r.sum(axis=0)

uniform = np.full(n_pages, 1 / n_pages)
rank = power_method(P, uniform)
# %%
exact = spsolve((sparse.identity(n_pages) - damping * P).tocsc(), uniform)
print("gap to the direct solution", np.abs(exact / exact.sum() - rank).max())
top = np.argsort(rank)[::-1][:5]
print(titles[top])
# %%
bookmarks = {"ana": [3, 17], "ben": [40, 41, 52], "chi": [9]}
tastes = np.zeros((n_pages, len(bookmarks)))
for col, pages in enumerate(bookmarks.values()):
    tastes[pages, col] = 1 / len(pages)
# %%
personal = power_method(P, tastes)
lift = personal / rank[:, np.newaxis]
for reader, page in zip(bookmarks, lift.argmax(axis=0)):
    print(reader, "->", titles[page])
