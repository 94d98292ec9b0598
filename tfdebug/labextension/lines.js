// Makes each line that a card names a link, which goes to that line and selects it.

import { activate, findCell, isAsItRan } from "./cells.js";
import { keepActivationKeys, messageLine } from "./controls.js";

export function linkToLine(card, mark) {
  const count = Number(mark.dataset.tfdebugCell) || card.data.reported;
  if (!card.data.cells[count]) return;
  mark.classList.add("tfdebug-line");
  mark.setAttribute("role", "link");
  mark.tabIndex = 0;
  keepActivationKeys(mark);
  mark.addEventListener("click", (event) => {
    event.preventDefault(); // in the shape flow, the click would also fold its row
    const cell = findCell(card, count);
    if (!cell) {
      messageLine(mark).textContent = `Cell [${count}] is no longer in this notebook.`;
      return;
    }
    if (!isAsItRan(card, count, cell)) {
      messageLine(mark).textContent = `Cell [${count}] has changed since it ran, so its lines may have moved.`;
    }
    selectLine(card.panel.content, cell, Number(mark.dataset.tfdebugLine));
  });
}

async function selectLine(notebook, cell, number) {
  cell.inputHidden = false;
  activate(notebook, cell);
  // A cell that is far out of view has no editor until it is scrolled to.
  await notebook.scrollToCell(cell);
  await cell.ready;
  const editor = cell.editor;
  const line = Math.min(number, editor.lineCount) - 1;
  const text = editor.getLine(line);
  const start = { line, column: text.length - text.trimStart().length };
  notebook.mode = "edit";
  editor.focus();
  editor.setSelection({ start, end: { line, column: text.length } });
  editor.revealPosition(start);
}
