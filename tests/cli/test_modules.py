"""`tfdebug check -m MODULE`."""

import json
import subprocess
import sys

from tests.cli.command import BROKEN, SILENT, check, findings, messages, places, tfdebug, write

SURROUNDINGS = """\
import json, sys
from . import helpers
seen = [__name__, __file__, __cached__, __package__, __spec__.name, sys.argv, sys.path, sorted(globals())]
print(json.dumps([*seen, helpers.ARGUMENTS_AT_IMPORT]))
"""


def test_a_module_and_a_package_see_what_python_would_give_them(tmp_path):
    files = {"work/__init__.py": "from . import helpers", "work/run.py": SURROUNDINGS, "work/__main__.py": SURROUNDINGS}
    write(tmp_path, files | {"work/helpers.py": "import sys\nARGUMENTS_AT_IMPORT = list(sys.argv)"})
    for name in ("work.run", "work"):
        plain = subprocess.check_output([sys.executable, "-m", name, "-m", "two words"], cwd=tmp_path)
        process = tfdebug(tmp_path, "check", "-m", name, "--", "-m", "two words")
        assert json.loads(process.stdout.splitlines()[0]) == json.loads(plain)
        assert (process.stderr, process.returncode) == ("", 0)


def test_modules_get_their_cards_and_a_wrong_name_its_reason(tmp_path):
    files = {
        "work/__init__.py": "",
        "work/join.py": BROKEN,
        "work/metrics.py": "def error(a, b): return (a - b).mean()",
    }
    files["work/train.py"] = "import numpy as np\nfrom .metrics import error\nerror(np.zeros((6, 1)), np.ones(6))"
    files["needy/__init__.py"] = "import not_installed"
    write(tmp_path, files)
    names = ["work.join", "work.train", "work.nope", "nope.train", "work", "sys", "needy.train"]
    process, results = check(tmp_path, {"a.py": SILENT}, *(word for name in names for word in ("-m", name)))
    assert places(results["a.py"]) == [(None, 4, "silent-broadcast")]
    cards = [findings(results[f"-m {name}"])[0] for name in names[:2]]
    assert [(card["kind"], card["at"]["file"]) for card in cards] == [
        ("dim-mismatch", "work/join.py"),
        ("silent-broadcast", "work/metrics.py"),
    ]
    assert [messages(results[f"-m {name}"]) for name in names[2:]] == [
        ["Cannot be run: there is no module named work.nope."],
        ["Cannot be run: there is no module named nope.train."],
        ["Cannot be run: there is no module named work.__main__."],
        ["Cannot be run: sys has no source file."],
        ["ModuleNotFoundError: No module named 'not_installed'"],
    ]
    assert process.returncode == 2
