"""The cells of the notebook that is in front, operated as a user would."""

_WIDGET = "jupyterapp.shell.currentWidget.content.widgets[place]"
_HAS_RUN = f"""([place, before]) => {{
    const count = {_WIDGET}.model.executionCount;
    return count !== null && count !== before;
}}"""
_IS_ON_SCREEN = """element => {
    const box = element.getBoundingClientRect();
    return [box.top + 2, box.bottom - 2].every(y => element.contains(document.elementFromPoint(box.left + 20, y)));
}"""


class Cells:
    def __init__(self, lab):
        self.lab, self.page = lab, lab.page

    def __getitem__(self, place):
        panel = self.page.evaluate("jupyterapp.shell.currentWidget.id")
        return self.page.locator(f"[id='{panel}'] .jp-Cell[data-windowed-list-index='{place}']")

    def _get(self, place, what):
        return self.page.evaluate(f"place => {_WIDGET}.{what}", place)

    def source(self, place):
        return self._get(place, "model.sharedModel.getSource()")

    def count(self, place):
        return self._get(place, "model.executionCount")

    def outputs(self, place):
        return self._get(place, "model.outputs.toJSON()")

    def selection(self, place):
        return self.page.evaluate(
            f"place => {{ const {{ state }} = {_WIDGET}.editor, {{ from, to }} = state.selection.main;"
            "return state.sliceDoc(from, to) }",
            place,
        )

    def edit(self, place):
        """Put the cursor at the start of a cell."""
        self.page.evaluate(
            f"""async place => {{
                const notebook = jupyterapp.shell.currentWidget.content, cell = {_WIDGET};
                notebook.activeCellIndex = place;
                await notebook.scrollToCell(cell);
                await cell.ready;
                notebook.mode = "edit";
                cell.editor.focus();
                cell.editor.setCursorPosition({{ line: 0, column: 0 }});
            }}""",
            place,
        )

    def run(self, place, keys="Control+Enter"):
        before = self.count(place)
        self.edit(place)
        self.page.keyboard.press(keys)
        self.wait_until_run(place, before)

    def run_all(self, until):
        """`until` is the last cell that is expected to run."""
        before = self.count(until)
        self.lab.command("notebook:run-all-cells")
        self.wait_until_run(until, before)

    def restart_and_run_all(self):
        self.lab.command("notebook:clear-all-cell-outputs")
        self.page.evaluate("() => { jupyterapp.commands.execute('notebook:restart-run-all') }")
        self.page.locator(".jp-Dialog .jp-mod-accept").click()

    def wait_until_run(self, place, before=None):
        self.page.wait_for_function(_HAS_RUN, arg=[place, before])

    def wait_until_on_screen(self, locator):
        """Wholly in the window and under nothing else, and still so once scrolling has had time to settle."""
        element = locator.element_handle()
        self.page.wait_for_function(_IS_ON_SCREEN, arg=element)
        self.let_frames_pass()
        assert element.evaluate(_IS_ON_SCREEN)

    def is_on_screen(self, locator):
        self.let_frames_pass()
        return locator.count() > 0 and locator.evaluate(_IS_ON_SCREEN)

    def let_frames_pass(self):
        self.page.evaluate("async () => { for (let n = 0; n < 60; n++) await new Promise(requestAnimationFrame) }")
