"""Failures of pandas whose operands no variable holds, and the fixes for groups and positions."""

import pytest

from tests.diagnose.helpers import run_all, take

PAY = "import pandas as pd\ndf = pd.DataFrame({'dept': list('aabbbc'), 'pay': [1.0, 3, 3, 4, 5, 6]})"


@pytest.mark.parametrize(
    ("cells", "column"),
    [
        (["df['usual'] = df.groupby('dept')['pay'].mean().values"], [2, 2, 4, 4, 4, 6]),
        (["top = df.groupby('dept')['pay'].max().values", "df['usual'] = top - df['pay']"], [2, 0, 2, 1, 0, 0]),
        (["df = df.groupby('dept')['pay'].agg(['min', 'sum'])", "df.columns = ['dept', 'low', 'usual']"], [4, 12, 6]),
    ],
    ids=["in one line", "by way of a variable", "keys in the index"],
)
def test_one_row_for_each_group_is_mended(kernel, cells, column):
    take(kernel, run_all(kernel, PAY, *cells).fixes[0], dict(enumerate([PAY, *cells], 1)))
    assert kernel["df"]["usual"].tolist() == column


def test_the_parts_of_a_split_are_counted(kernel):
    people = "import pandas as pd\ndf = pd.DataFrame({'name': ['Ann Lee', 'Bob van Dam']})"
    finding = run_all(kernel, people, "df[['first', 'last']] = df['name'].str.split(' ', expand=True)")
    assert [(operand.shape, operand.axes) for operand in finding.operands] == [((2, 3), [1]), ((2,), [0])]
    assert finding.fixes == []


def test_a_dataset_that_looks_up_a_position_as_a_label(kernel):
    dataset = "class Pay:\n    def __init__(self, pay):\n        self.pay = pay\n"
    dataset += "    def __getitem__(self, i):\n        return self.pay[i]"
    cells = [PAY, dataset, "first = Pay(df['pay'][2:])[0]"]
    fix = run_all(kernel, *cells).fixes[0]
    assert fix.diff[-1] == "+         return self.pay.iloc[i]"
    take(kernel, fix, dict(enumerate(cells, 1)))
    assert kernel["first"] == 3


def test_a_missing_label_outside_a_dataset_gets_no_card(kernel):
    kernel.setup(PAY)
    ran = kernel.run("df['pay'][2:][0]")
    assert isinstance(ran.error, KeyError)
    assert not (ran.report and ran.report.findings)


def test_the_target_is_not_left_out_to_mend_a_number_of_rows(kernel, repairs):
    table = """
        import numpy as np, pandas as pd
        from sklearn.linear_model import Ridge
        df = pd.DataFrame({"bill": [np.nan, *range(19)], "plan": list("ab") * 10, "churn": [0, 1] * 10})
        y = df["churn"].to_numpy()
        df = df.dropna()
        """
    run_all(kernel, table, 'Ridge().fit(pd.get_dummies(df.drop(columns="churn")).to_numpy(float), y)')
    assert repairs and "without the target" not in [repair.edits[0].kind for repair in repairs.values()]
