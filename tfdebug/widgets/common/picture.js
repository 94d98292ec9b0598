// Shows the SVG that the kernel drew, and sends back the action of whatever is chosen in it.

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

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

function render({ model, el }) {
  const hideTwin = document.createElement("style");
  hideTwin.textContent = `.${model.get("twin")} { display: none }`;
  const drawing = document.createElement("div");
  const spoken = document.createElement("div");
  spoken.className = "tfdebug-spoken";
  spoken.setAttribute("aria-live", "polite");
  el.classList.add("tfdebug-picture", "tex2jax_ignore", "mathjax_ignore");
  // Otherwise JupyterLab takes the arrow keys and Enter for moving between cells.
  el.setAttribute("data-lm-suppress-shortcuts", "true");
  el.append(hideTwin, drawing, spoken);

  const targets = () => [...drawing.querySelectorAll("[data-action]")];
  let current = null;
  let hovered = null;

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

  model.on("change:svg", draw);
  draw();
  return () => model.off("change:svg", draw);
}

export default { render };
