from tfdebug.exercises import define


@define(
    lambda draw: [draw("students tests"), draw("students")],
    hints=[
        "Which axis of `scores` has one entry for each student? Which axis does NumPy line `bonus` up with?",
        "NumPy lines shapes up from the right. A column, of shape `(students, 1)`, would line up as you want.",
        "`None` in an index adds an axis of size 1 at that place.",
    ],
)
def add_bonus(scores, bonus):
    return scores + bonus[:, None]
