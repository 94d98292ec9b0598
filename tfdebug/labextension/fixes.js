// The Apply button: it edits cells in place, runs nothing, and then offers to run what has to run again.

import { activate, findCell, isAsItRan, nameCells, rewrite, sourceOf } from "./cells.js";
import { button, messageLine } from "./controls.js";

// `mark` is where the card names the command that hands this fix over in other front ends.
export function offerFix(card, mark) {
  const fix = card.data.fixes[Number(mark.dataset.tfdebugFix) - 1];
  if (fix) new FixControls(card, fix, mark);
}

class FixControls {
  constructor(card, fix, mark) {
    this.card = card;
    this.fix = fix;
    this.edits = [];
    this.message = messageLine(mark);
    this.message.addEventListener("keydown", (event) => this.undoOnKey(event));
    this.button = fix.cells.length ? button("Apply fix", () => this.apply(), { primary: true }) : this.runButton();
    mark.replaceChildren(this.button);
  }

  apply() {
    const edits = [];
    for (const { cell: count, source } of this.fix.cells) {
      const cell = findCell(this.card, count);
      const obstacle = this.obstacleTo(cell, count, source);
      if (obstacle) {
        this.message.textContent = `${obstacle} Nothing was changed.`;
        return;
      }
      edits.push({ cell, before: sourceOf(cell), after: source });
    }
    for (const { cell, after } of edits) rewrite(cell, after);
    this.edits = edits;
    const edited = nameCells(this.fix.cells.map(({ cell }) => cell));
    const run = this.runButton();
    this.message.replaceChildren(`Changed ${edited}. Nothing has run yet.`, run, button("Undo", () => this.undo()));
    run.focus();
  }

  obstacleTo(cell, count, repaired) {
    if (!cell) return `Cell [${count}] is no longer in this notebook.`;
    if (sourceOf(cell) === repaired) return `Cell [${count}] has this fix already.`;
    if (!isAsItRan(this.card, count, cell)) {
      return `Cell [${count}] has changed since it ran. Run ${nameCells(this.fix.rerun)} again for a new card.`;
    }
    if (cell.model.getMetadata("editable") === false) return `Cell [${count}] is read-only.`;
    return null;
  }

  // Ctrl+Z works in the edited cell by itself. This makes it work on the card too, where the focus is after Apply.
  undoOnKey(event) {
    if (!(event.ctrlKey || event.metaKey) || event.shiftKey || event.key.toLowerCase() !== "z") return;
    event.preventDefault();
    event.stopPropagation();
    this.undo();
  }

  undo() {
    const edits = this.edits.filter(({ cell, before }) => !cell.isDisposed && sourceOf(cell) !== before);
    if (edits.some(({ cell, after }) => sourceOf(cell) !== after)) {
      this.message.textContent = "The code has been edited since the fix. Use Ctrl+Z in its cell.";
    } else {
      for (const { cell, before } of edits) rewrite(cell, before);
      this.message.textContent = "The fix is undone.";
    }
    this.button.focus();
  }

  runButton() {
    return button(`Run ${nameCells(this.fix.rerun)} again`, () => this.run(), { primary: true });
  }

  async run() {
    const { panel, actions } = this.card;
    const cells = this.fix.rerun.map((count) => this.cellToRun(count));
    const missing = this.fix.rerun.find((_, place) => !cells[place]);
    if (missing !== undefined) {
      this.message.textContent = `Cell [${missing}] is no longer in this notebook. Nothing was run.`;
      return;
    }
    for (const cell of cells) {
      activate(panel.content, cell);
      const succeeded = await actions.run(panel.content, panel.sessionContext);
      if (!succeeded) break;
    }
  }

  // A cell that has no id is known by its text, which the fix has just changed.
  cellToRun(count) {
    const edited = this.edits[this.fix.cells.findIndex(({ cell }) => cell === count)]?.cell;
    return edited && !edited.isDisposed ? edited : findCell(this.card, count);
  }
}
