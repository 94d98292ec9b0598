// Gives each notebook a renderer for cards. Wherever this does not run, a card is plain HTML with no button or link.

import { offerFix } from "./fixes.js";
import { linkToLine } from "./lines.js";
import { revealCards } from "./reveal.js";

const CARD = "application/vnd.tfdebug.card+json";
const BEFORE_HTML = 0;

function cardRenderer(panel, actions) {
  const renderer = panel.content.rendermime.createRenderer("text/html");
  const renderHtml = renderer.renderModel.bind(renderer);
  renderer.renderModel = async (model) => {
    await renderHtml(model);
    const card = { panel, actions, data: model.data[CARD] };
    for (const mark of renderer.node.querySelectorAll("[data-tfdebug-line]")) linkToLine(card, mark);
    for (const mark of renderer.node.querySelectorAll("[data-tfdebug-fix]")) offerFix(card, mark);
  };
  return renderer;
}

function addStyleSheet() {
  const link = document.createElement("link");
  link.rel = "stylesheet";
  link.href = new URL("style.css", import.meta.url);
  document.head.append(link);
}

export function pluginFor({ INotebookTracker, NotebookActions }) {
  return {
    id: "tfdebug:cards",
    description: "Brings a tfdebug card into view, goes to the lines that it names, and applies its fixes.",
    autoStart: true,
    requires: [INotebookTracker],
    activate(app, notebooks) {
      addStyleSheet();
      const equip = (panel) => {
        // Not `safe`: in an untrusted notebook, the code that a button would write need not be the code on the card.
        const factory = { safe: false, mimeTypes: [CARD], createRenderer: () => cardRenderer(panel, NotebookActions) };
        panel.content.rendermime.addFactory(factory, BEFORE_HTML);
        revealCards(panel, NotebookActions, (output) => output.data[CARD]?.has_finding);
      };
      notebooks.forEach(equip);
      notebooks.widgetAdded.connect((_, panel) => equip(panel));
    },
  };
}
