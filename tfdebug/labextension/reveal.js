// Scrolls a new card into view, unless the user has turned to something else since starting the run.

const SIGNS_OF_ATTENTION = ["wheel", "touchmove", "pointerdown", "keydown"];
const KEYS_THAT_RUN = new Set(["Enter", "Shift", "Control", "Meta", "Alt"]);
// JupyterLab makes its own corrections to the scroll position for a few frames after outputs change.
const SETTLING_FRAMES = 30;

export function revealCards(panel, actions, isCard) {
  const notebook = panel.content;
  let lastScheduled = null;
  let isWaiting = false;

  for (const type of SIGNS_OF_ATTENTION) {
    const notice = (event) => (isWaiting &&= KEYS_THAT_RUN.has(event.key));
    notebook.node.addEventListener(type, notice, { capture: true, passive: true });
  }

  function scheduled(_, run) {
    if (run.notebook !== notebook) return;
    lastScheduled = run.cell;
    isWaiting = true;
  }

  async function executed(_, { notebook: where, cell, success }) {
    // A warning in the middle of Run All does not stop it, so it does not take the view either.
    const endsTheRun = !success || cell === lastScheduled;
    if (where !== notebook || !endsTheRun || !hasOutput(cell, isCard)) return;
    const current = lastScheduled;
    const isWanted = () => isWaiting && lastScheduled === current && !cell.isDisposed;
    // In a long notebook, a cell that is far away is not in the page at all.
    if (isWanted() && !cardOf(cell)?.offsetHeight) await notebook.scrollToCell(cell);
    for (let frame = 0; frame < SETTLING_FRAMES && isWanted(); frame++) {
      bringIntoView(cardOf(cell), notebook.node);
      await new Promise(requestAnimationFrame);
    }
  }

  actions.executionScheduled.connect(scheduled);
  actions.executed.connect(executed);
  panel.disposed.connect(() => {
    actions.executionScheduled.disconnect(scheduled);
    actions.executed.disconnect(executed);
  });
}

function hasOutput(cell, matches) {
  const outputs = cell.model?.outputs;
  for (let place = 0; place < (outputs?.length ?? 0); place++) {
    if (matches(outputs.get(place))) return true;
  }
  return false;
}

function cardOf(cell) {
  return cell.node.querySelector(".tfdebug-card");
}

// As little as shows the whole card, or its top if it is taller than the view.
function bringIntoView(card, view) {
  card?.scrollIntoView({ block: card.offsetHeight < view.clientHeight ? "nearest" : "start", inline: "nearest" });
}
