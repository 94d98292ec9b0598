"""A real JupyterLab on the loopback address, in a real Chromium. The browser tests and the screenshots share it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

from tests.browser.cells import Cells

REPOSITORY = Path(__file__).parents[2]
PATIENCE_SECONDS = 120
THEMES = {"light": "JupyterLab Light", "dark": "JupyterLab Dark"}
# ipywidgets' own extension throws this on opening any notebook without a kernel, even an empty one.
NO_KERNEL_COMPLAINT = "Cannot read properties of null (reading 'kernel')"
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"codeCellConfig": {"lineNumbers": True}},
    "docmanager-extension/plugin": {"autosave": False},
}
_CLOSE = """async () => {
    const panel = jupyterapp.shell.currentWidget;
    await panel.sessionContext.shutdown();
    panel.dispose();
}"""


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def write_notebook(path, sources):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)


class Lab:
    """One notebook with one cell, whose source `run` replaces."""

    def __init__(self, page, root, address):
        self.page, self.root, self.address = page, root, address
        self.complaints = []
        self.requests = []
        page.on("console", lambda message: message.type == "error" and self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))

    @property
    def cell(self):
        panel = self.page.evaluate("jupyterapp.shell.currentWidget.id")
        return self.page.locator(f"[id='{panel}'] .jp-CodeCell").first

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def open(self, name, *, kernel):
        preference = {"name": "python3"} if kernel else {"shouldStart": False, "canStart": False}
        self.command("docmanager:open", path=name, kernelPreference=preference)
        self.page.wait_for_function("name => jupyterapp.shell.currentWidget?.context?.path === name", arg=name)
        self.page.evaluate("async () => { await jupyterapp.shell.currentWidget.context.ready }")
        if kernel:
            self.page.wait_for_function("jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus === 'idle'")

    def run(self, source):
        """Returns the cell's output area."""
        self.page.evaluate(
            "source => jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel.setSource(source)", source
        )
        self.command("notebook:run-cell")
        return self.cell.locator(".jp-OutputArea").first

    @contextmanager
    def notebook(self, *sources):
        """Open a new notebook of these cells, with a kernel of its own. Yields its cells in the page."""
        name = f"new-{secrets.token_hex(4)}.ipynb"
        write_notebook(self.root / name, sources)
        self.open(name, kernel=True)
        try:
            yield Cells(self)
        finally:
            self.page.evaluate(_CLOSE)
            self.open("work.ipynb", kernel=True)

    def show_widget(self, source):
        """Returns the widget, once its picture is drawn."""
        widget = self.run(source).locator(".tfdebug-widget")
        expect(widget.locator("svg")).to_be_visible()
        return widget

    def saved(self):
        """The notebook as JupyterLab would write it."""
        return nbformat.from_dict(self.page.evaluate("jupyterapp.shell.currentWidget.model.toJSON()"))

    @contextmanager
    def reading(self, notebook, *, trusted, kernel=False):
        """Open a saved notebook with no kernel, or a fresh one. Yields the output area of its first cell."""
        name, previous = f"saved-{secrets.token_hex(4)}.ipynb", "work.ipynb"
        nbformat.write(notebook, self.root / name)
        if trusted:
            trust = [sys.executable, "-m", "jupyter", "trust", name]
            subprocess.run(trust, cwd=self.root, env=_environment(self.root), check=True, capture_output=True)
        self.open(name, kernel=kernel)
        try:
            yield self.cell.locator(".jp-OutputArea").first
        finally:
            self.page.evaluate(_CLOSE)
            self.open(previous, kernel=True)
            self.complaints[:] = [complaint for complaint in self.complaints if complaint != NO_KERNEL_COMPLAINT]

    def theme(self, theme):
        if self.page.locator("body").get_attribute("data-jp-theme-name") != THEMES[theme]:
            self.command("apputils:change-theme", theme=THEMES[theme])
            expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", THEMES[theme])
            expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)


@contextmanager
def running_lab(chromium, *, width=1440, height=900, scale=1):
    expect.set_options(timeout=PATIENCE_SECONDS * 1000 // 4)
    with tempfile.TemporaryDirectory() as folder, _server(Path(folder)) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        lab = Lab(page, Path(folder), server["url"])
        page.goto(f"{server['url']}lab?token={server['token']}")
        page.wait_for_function("window.jupyterapp")
        page.evaluate("async () => { await jupyterapp.restored; jupyterapp.shell.collapseLeft() }")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        write_notebook(lab.root / "work.ipynb", [""])
        lab.open("work.ipynb", kernel=True)
        yield lab
        browser.close()


def _environment(root):
    """Keeps the server away from the developer's own Jupyter settings and history."""
    names = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    private = {name: str(root / f".{name.lower()}") for name in names}
    inherited = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    # JUPYTER_PATH comes first, so the checkout's lab extension is used and not an installed copy of it.
    return {**inherited, **private, "PYTHONPATH": str(REPOSITORY), "JUPYTER_PATH": str(root / ".jupyter_path")}


@contextmanager
def _server(root):
    environment = _environment(root)
    shutil.copytree(REPOSITORY / "tfdebug/labextension", Path(environment["JUPYTER_PATH"], "labextensions/tfdebug"))
    for plugin, settings in SETTINGS.items():
        path = Path(environment["JUPYTER_CONFIG_DIR"], "lab/user-settings/@jupyterlab", f"{plugin}.jupyterlab-settings")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    # The debugger logs an error whenever a kernel is restarted or shut down while it is asking something.
    page_config = Path(environment["JUPYTER_CONFIG_DIR"], "labconfig/page_config.json")
    page_config.parent.mkdir()
    page_config.write_text(json.dumps({"disabledExtensions": {"@jupyterlab/debugger-extension": True}}))
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    with (root / ".server.log").open("w+") as log:
        process = subprocess.Popen(command, cwd=root, env=environment, stdout=log, stderr=log)
        try:
            yield _wait_for_server(process, Path(environment["JUPYTER_RUNTIME_DIR"]), root / ".server.log")
        finally:
            process.terminate()
            process.wait(PATIENCE_SECONDS)


def _wait_for_server(process, runtime, log):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if "To access the server" in log.read_text():
            return json.loads((runtime / f"jpserver-{process.pid}.json").read_text())
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
