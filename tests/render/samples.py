"""Reports to render, made by hand so that these tests need no tracer."""

from html.parser import HTMLParser

from tfdebug.core.report import Axis, Finding, Fix, Kind, Location, Operand, Origin, Report, Step
from tfdebug.core.violations import WrongAxis

HOSTILE = "<img src=x onerror=alert(1)>&amp; $a^2$ \\(b\\) \x1b[31m\u202e"
HOSTILE_AS_SHOWN = "<img src=x onerror=alert(1)>&amp; $a^2$ \\(b\\) \\x1b[31m\\u202e"


def skip_connection(**changes):
    crop = Origin(line=22, source="crops = scans[:, :, 3:17, 4:15]", reason="it sets the width to 11")
    diff = ["- crops = scans[:, :, 3:17, 4:15]", "+ crops = scans[:, :, 3:17, 4:16]"]
    fields = {
        "kind": Kind.DIM_MISMATCH,
        "op": "concat",
        "summary": "`skip` and `up` differ on axis 3",
        "operands": [Operand("skip", (2, 4, 14, 11), "float32", [3]), Operand("up", (2, 6, 14, 10), "float32", [3])],
        "captions": ["", "joined", "", "must be equal"],
        "violation": WrongAxis(1),
        "at": Location(line=19, source="        return torch.cat([skip, up], dim=1)"),
        "story": ["The 11 is odd, so `up` loses one."],
        "advice": ["Make the sizes equal."],
        "origins": [crop],
        "fixes": [Fix("make the width even", True, "the whole cell", diff, crop)],
    }
    return Finding(**{**fields, **changes})


def step(number, source, shape=(8, 4), **fields):
    tensor = Operand("x", shape, "float32", axis_ids=list(range(len(shape))))
    at = Location(line=number + 2, source=source)
    return Step(number, at.line, at, source, "op", **{"operands": [tensor], "results": [tensor], **fields})


def traced(steps, findings=()):
    axes = [Axis(0, "a", Location(line=2, source="x = ones(8, 4)"), 0), Axis(1, "b")]
    return Report(list(findings), steps, axes, traced=True)


def hostile_report():
    at = Location(line=1, in_cell=False, file=HOSTILE, source=HOSTILE)
    operand = Operand(HOSTILE, (2,), HOSTILE, [0], device=HOSTILE, axis_ids=[0])
    finding = Finding(Kind.DTYPE_MISMATCH, HOSTILE, f"{HOSTILE} `{HOSTILE}`", [operand], at=at, captions=[HOSTILE])
    finding.notes = finding.advice = finding.story = [HOSTILE]
    finding.origins = [Origin(line=1, source=HOSTILE, reason=HOSTILE)]
    finding.fixes = [Fix(HOSTILE, diff=[f"- {HOSTILE}"], at=at)]
    tabled = Finding(Kind.DIM_MISMATCH, "load", "differs", table=[[HOSTILE], [HOSTILE]])
    steps = [Step(0, 1, at, HOSTILE, HOSTILE, [], [operand], [operand], failed=True)]
    return Report([finding, tabled], steps, [Axis(0, HOSTILE, at, 0)], True, [HOSTILE], [HOSTILE])


class Page(HTMLParser):
    """The tags and the text of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data
