// Shows the SVG that the kernel drew, and sends back the action of whatever is chosen in it.

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// The kernel hears of a new width only in steps of this many pixels.
const WIDTH_STEP = 20;

function centre(element) {
  const box = element.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

function neighbour(from, targets, [dx, dy]) {
  const [x, y] = centre(from);
  let best = null;
  let bestCost = Infinity;
  for (const target of targets) {
    const [tx, ty] = centre(target);
    const ahead = (tx - x) * dx + (ty - y) * dy;
    const cost = ahead + 4 * Math.abs((tx - x) * dy + (ty - y) * dx);
    if (ahead > 1 && cost < bestCost) [best, bestCost] = [target, cost];
  }
  return best;
}

// Otherwise JupyterLab takes keys for its own commands: "m" on a dropdown would make the cell Markdown. It leaves
// text boxes alone by itself, and it heeds this mark only on the very element that has the focus.
function keepKeys({ target }) {
  if (!target.matches(":read-write")) target.setAttribute("data-lm-suppress-shortcuts", "true");
}

// Calls `onLost` when the control that was last used has gone, and has taken the focus with it.
function watchFocus(root, onLost) {
  let used = null;
  root.addEventListener("click", ({ target }) => (used = target.closest("button")));
  const observer = new MutationObserver(() => {
    if (!used || (used.offsetParent && !used.disabled)) return;
    const focused = document.activeElement;
    if (focused === used || focused.contains(root)) onLost(used);
    used = null;
  });
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ["style", "disabled"] });
  return observer;
}

function focusNear(root, lost) {
  const usable = [...root.querySelectorAll("button, input, select")].filter((each) => each.offsetParent && !each.disabled);
  const after = usable.find((each) => lost.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING);
  (after ?? usable.at(-1))?.focus({ preventScroll: true });
}

function render({ model, el }) {
  // In JupyterLab, picture.css finds the still twin by its place. Other front ends have only its name to go by.
  const hideTwin = document.createElement("style");
  hideTwin.textContent = `.${model.get("twin")}:not(.jp-OutputArea-child *) { display: none }`;
  const drawing = document.createElement("div");
  const spoken = document.createElement("div");
  spoken.className = "tfdebug-spoken";
  spoken.setAttribute("aria-live", "polite");
  el.classList.add("tfdebug-picture", "tex2jax_ignore", "mathjax_ignore");
  el.append(hideTwin, drawing, spoken);

  const targets = () => [...drawing.querySelectorAll("[data-action]")];
  let current = null;
  let hovered = null;
  let toldRoom = null;

  // The picture is one tab stop, and the arrow keys move within it.
  function makeCurrent(target, focus) {
    for (const other of targets()) other.setAttribute("tabindex", other === target ? "0" : "-1");
    current = target.dataset.action;
    if (focus) target.focus({ preventScroll: true });
  }

  function draw() {
    const focused = drawing.contains(document.activeElement);
    drawing.innerHTML = model.get("svg");
    spoken.textContent = drawing.firstElementChild?.getAttribute("aria-label") ?? "";
    const all = targets();
    if (all.length) makeCurrent(all.find((target) => target.dataset.action === current) ?? all[0], focused);
  }

  // Not "click": a redraw between press and release would swallow it.
  drawing.addEventListener("pointerdown", ({ target, button }) => {
    if (button === 0 && target.dataset.action) model.send({ action: target.dataset.action });
  });
  drawing.addEventListener("pointermove", ({ target }) => {
    const action = target.dataset.hover === "1" ? target.dataset.action : null;
    if (action && action !== hovered) model.send({ action });
    hovered = action;
  });
  drawing.addEventListener("focusin", ({ target }) => target.dataset.action && makeCurrent(target, false));
  drawing.addEventListener("keydown", (event) => {
    if (!event.target.dataset.action || event.shiftKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") {
      model.send({ action: event.target.dataset.action });
    } else if (event.key in DIRECTIONS) {
      const next = neighbour(event.target, targets(), DIRECTIONS[event.key]);
      if (next) makeCurrent(next, true);
      if (next?.dataset.hover === "1") model.send({ action: next.dataset.action });
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  });

  // The picture is put among its controls only after this function returns. Its first size tells when.
  let focusWatcher = null;
  const sizeWatcher = new ResizeObserver(() => {
    const root = el.closest(".tfdebug-widget");
    if (!root || !el.clientWidth) return;
    root.addEventListener("focusin", keepKeys);
    if (root.contains(document.activeElement)) keepKeys({ target: document.activeElement });
    focusWatcher ??= watchFocus(root, (lost) => focusNear(root, lost));
    const room = Math.floor(el.clientWidth / WIDTH_STEP) * WIDTH_STEP;
    if (room !== toldRoom) model.send({ room });
    toldRoom = room;
  });
  sizeWatcher.observe(el);

  model.on("change:svg", draw);
  draw();
  return () => {
    model.off("change:svg", draw);
    sizeWatcher.disconnect();
    focusWatcher?.disconnect();
  };
}

export default { render };
