// Finds the cells that a card speaks of, and tells whether they still hold the code that ran.

// CRC-32 of the UTF-8 text, as Python's `zlib.crc32` gives it. `crypto.subtle` is missing on a server without HTTPS.
function checksum(text) {
  let sum = ~0;
  for (const byte of new TextEncoder().encode(text)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = sum & 1 ? (sum >>> 1) ^ 0xedb88320 : sum >>> 1;
  }
  return ~sum >>> 0;
}

export function sourceOf(cell) {
  return cell.model.sharedModel.getSource();
}

export function isAsItRan(card, count, cell) {
  return checksum(sourceOf(cell)) === card.data.cells[count].checksum;
}

// The cell that ran with this execution count, or undefined if it is no longer in the notebook.
export function findCell(card, count) {
  const known = card.data.cells[count];
  if (!known) return undefined;
  const cells = card.panel.content.widgets.filter((cell) => cell.model.type === "code");
  const byId = cells.find((cell) => cell.model.id === known.id);
  if (byId) return byId;
  // The kernel has no id for a cell that ran before tfdebug was loaded, and an old notebook's ids are not saved.
  const alike = cells.filter((cell) => isAsItRan(card, count, cell));
  const numbered = (cell) => cell.model.executionCount === count;
  return alike.find(numbered) ?? onlyOne(alike) ?? (known.id ? undefined : onlyOne(cells.filter(numbered)));
}

function onlyOne(cells) {
  return cells.length === 1 ? cells[0] : undefined;
}

export function nameCells(counts) {
  const names = counts.map((count) => `[${count}]`);
  const last = names.pop();
  return names.length ? `cells ${names.join(", ")} and ${last}` : `cell ${last}`;
}

export function activate(notebook, cell) {
  notebook.deselectAll();
  notebook.activeCellIndex = notebook.widgets.indexOf(cell);
}

// Replaces only the lines that differ, as one step of the cell's own undo history.
export function rewrite(cell, source) {
  const shared = cell.model.sharedModel;
  const [before, after] = [sourceOf(cell), source].map((text) => text.split(/(?<=\n)/));
  let start = 0;
  while (before.length && after.length && before[0] === after[0]) {
    start += before.shift().length;
    after.shift();
  }
  while (before.length && after.length && before.at(-1) === after.at(-1)) {
    before.pop();
    after.pop();
  }
  shared.undoManager?.stopCapturing();
  shared.updateSource(start, start + before.join("").length, after.join(""));
  shared.undoManager?.stopCapturing();
}
