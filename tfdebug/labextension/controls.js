// The buttons and messages that are added to a card. Text is only ever set as text.

// Otherwise JupyterLab takes Enter and Space for its own commands.
export function keepActivationKeys(control) {
  control.addEventListener("keydown", (event) => {
    const isPlain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.altKey);
    if (!isPlain || (event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    event.stopPropagation();
    control.click();
  });
  control.setAttribute("data-lm-suppress-shortcuts", "true");
}

export function button(label, onClick, { primary = false } = {}) {
  const control = document.createElement("button");
  control.className = primary ? "tfdebug-button tfdebug-primary" : "tfdebug-button";
  control.textContent = label;
  control.addEventListener("click", onClick);
  keepActivationKeys(control);
  return control;
}

// A line for messages, under the row of the card that holds `mark`.
export function messageLine(mark) {
  const row = mark.closest("div, details");
  if (row.nextElementSibling?.classList.contains("tfdebug-message")) return row.nextElementSibling;
  const line = document.createElement("div");
  line.className = "tfdebug-message";
  line.setAttribute("role", "status");
  row.after(line);
  return line;
}
