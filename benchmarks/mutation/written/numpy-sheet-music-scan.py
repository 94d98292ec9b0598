# Finds the staff lines and note heads in a scanned strip of sheet music.
# %%
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

HEIGHT, WIDTH = 36, 90
scan = np.random.uniform(0.85, 1.0, (HEIGHT, WIDTH, 3))
scan[6:31:6] = 0.1
for row, col in [(9, 12), (15, 30), (21, 51), (27, 70)]:
    scan[row - 1:row + 2, col - 2:col + 3] = 0.05
# %%
gray = scan.mean(axis=2)
hist, edges = np.histogram(gray, bins=24, range=(0, 1))
levels = (edges[:-1] + edges[1:]) / 2
# %%
share = np.cumsum(hist) / hist.sum()
partial = np.cumsum(hist * levels) / hist.sum()
between = (partial[-1] * share - partial) ** 2 / (share * (1 - share) + 1e-9)
threshold = levels[between.argmax()] + 0.1
ink = gray < threshold
# %%
is_staff = ink.mean(axis=1) > 0.8
staff_rows = np.flatnonzero(is_staff)
spacing = np.diff(staff_rows).mean()
# %%
cleaned = ink.astype(float)
cleaned[is_staff, :] = 0
head = np.ones((3, 5))
padded = np.pad(cleaned, ((1, 1), (2, 2)))
patches = sliding_window_view(padded, head.shape)
match = (patches * head).sum(axis=(2, 3)) / head.size
# %%
rows, cols = np.nonzero(match > 0.99)
steps_above_bottom = np.round(2 * (staff_rows[-1] - rows) / spacing).astype(int)
names = np.array(list("EFGABCDEF"))[steps_above_bottom]
# %%
marked = scan.copy()
marked[match > 0.5] = [1, 0, 0]
print(list(zip(cols, names)))
