"""After a device-side assert, a bad label is found in the table or the dict that its batch came from."""

import pytest

from tests.diagnose.helpers import run_all
from tests.gpu.cells import IMPORTS
from tfdebug.diagnose.failure import index_sources

DATA = """
    import pandas as pd
    X, Y = torch.randn(640, 8), torch.arange(640) % 5
    Y[300] = 7
    df = pd.DataFrame({"age": np.arange(640) + 20, "label": Y.numpy().copy(), "name": "a"})
    model, criterion = nn.Linear(8, 5).to(device), nn.CrossEntropyLoss()
    """
STEP = "criterion(model(X.to(device)), y).item()"


def own_dataset(attributes, sample, given):
    return f"""
    class Rows(Dataset):
        def __init__(self, data):
            {attributes}
        def __len__(self):
            return 640
        def __getitem__(self, i):
            return {sample}
    loader = DataLoader(Rows({given}), batch_size=8)
    """


def train(target, *lines):
    return "\n    ".join([f"for {target} in loader:", *lines, "loss.backward()"])


OF_PAIRS = train("xb, yb", "loss = criterion(model(xb.to(device)), yb.to(device))")
OF_DICTS = train("batch", 'loss = criterion(model(batch["x"].to(device)), batch["labels"].to(device))')


pytestmark = pytest.mark.usefixtures("gpu")


@pytest.mark.parametrize(
    "labels",
    [
        'torch.tensor(df["label"].values)',
        'torch.tensor(df["label"].to_numpy(), dtype=torch.long)',
        "torch.from_numpy(df.label.values.copy()).long()",
        'torch.LongTensor(df["label"].tolist())',
        'torch.tensor(np.array(df["label"].astype("int64")))',
        "torch.tensor(df.iloc[:, 1].values)",
        'torch.tensor(df.loc[:, "label"].values)',
        'torch.tensor(df[["label"]].values).squeeze()',
    ],
)
def test_a_label_is_found_in_its_column(notebook, labels):
    finding = run_all(notebook, IMPORTS, DATA, f"y = {labels}.to(device)\n{STEP}")
    assert finding.notes[0].startswith("`df['label'].iloc[300]` is 7")


@pytest.mark.parametrize(
    ("attributes", "label", "entry"),
    [
        ("self.df = data", 'self.df["label"].iloc[i]', "self.df['label'].iloc[300]"),
        ("self.df = data", 'self.df["label"][i]', "self.df['label'].iloc[300]"),
        ("self.df = data", 'self.df.iloc[i]["label"]', "self.df['label'].iloc[300]"),
        ("self.df = data", "int(self.df.iloc[i, 1])", "self.df['label'].iloc[300]"),
        ("self.df = data", 'torch.tensor(self.df.loc[i, "label"])', "self.df['label'].iloc[300]"),
        ('self.y = data["label"]', "self.y.iloc[i]", "df['label'].iloc[300]"),
        ('self.y = data["label"].values', "self.y[i]", "df['label'].iloc[300]"),
        ('self.y = data["label"].tolist()', "self.y[i]", "df['label'].iloc[300]"),
        ('self.y = data["label"].abs().tolist()', "self.y[i]", "self.y[300]"),
        ('self.y = data["label"].abs()', "self.y[i]", "self.y.iloc[300]"),
    ],
)
def test_a_label_is_found_in_a_datasets_table(kernel, attributes, label, entry):
    finding = run_all(kernel, IMPORTS, DATA, own_dataset(attributes, f"X[i], {label}", "df"), OF_PAIRS)
    assert finding.notes[0].startswith(f"`{entry}` is 7")


DICT_LOADERS = pytest.mark.parametrize(
    ("loader", "entry"),
    [
        (own_dataset("self.y = data", '{"x": X[i], "labels": self.y[i]}', "Y"), "self.y[300]"),
        (
            own_dataset("self.y = data", "sample", "Y").replace(
                "return sample", 'sample = {"x": X[i]}; sample["labels"] = self.y[i]; return sample'
            ),
            "self.y[300]",
        ),
        (own_dataset("self.y = data", "dict(x=X[i], labels=self.y[i])", "Y"), "self.y[300]"),
        (
            own_dataset("self.data = data", "{k: v[i] for k, v in self.data.items()}", '{"x": X, "labels": Y}'),
            "self.data['labels'][300]",
        ),
        (
            'rows = [{"x": x, "labels": int(y)} for x, y in zip(X, Y)]\nloader = DataLoader(rows, batch_size=8)',
            "rows[300]['labels']",
        ),
        ("loader = DataLoader(torch.utils.data.StackDataset(x=X, labels=Y), batch_size=8)", "Y[300]"),
    ],
    ids=["display", "assigned", "call", "comprehension", "list of dicts", "StackDataset"],
)


@pytest.mark.parametrize(
    "loop",
    [
        OF_DICTS,
        train(
            "batch",
            "batch = {key: value.to(device) for key, value in batch.items()}",
            'loss = criterion(model(batch["x"]), batch["labels"])',
        ),
    ],
    ids=["item", "moved whole"],
)
@DICT_LOADERS
def test_a_label_is_found_behind_a_dict_batch(kernel, loader, entry, loop):
    finding = run_all(kernel, IMPORTS, DATA, loader, loop)
    assert finding.notes[0].startswith(f"`{entry}` is 7")


@DICT_LOADERS
def test_a_popped_label_is_found_if_the_assert_is_noticed_in_the_same_turn(stand_in, kernel, loader, entry):
    loop = train("batch", 'y = batch.pop("labels").cuda()', 'loss = criterion(model(batch["x"].cuda()), y)')
    assert run_all(kernel, IMPORTS, DATA, loader, loop).notes[0].startswith(f"`{entry}` is 7")


def test_only_the_column_that_reaches_an_op_counts(kernel):
    table = 'ratings = pd.DataFrame({"user": np.arange(640) % 30, "item": Y.numpy(), "note": "a"})'
    finding = run_all(
        kernel,
        IMPORTS,
        DATA,
        f"{table}\nusers, items = nn.Embedding(30, 4).cuda(), nn.Embedding(5, 4).cuda()",
        'loader = DataLoader(TensorDataset(torch.tensor(ratings[["user", "item"]].values), X), 8)',
        train("pairs, _", "pairs = pairs.cuda()", "loss = (users(pairs[:, 0]) * items(pairs[:, 1])).sum()"),
    )
    assert finding.op == "embedding" and "[300, 1]` is 7" in finding.notes[0]


def test_a_label_is_found_in_a_table_with_more_columns_than_have_their_names_kept(notebook):
    table = 'wide = pd.DataFrame(np.zeros((640, 785))).rename(columns={0: "label"}).assign(label=Y.numpy() + 1)'
    finding = run_all(notebook, IMPORTS, DATA, table, f'y = torch.tensor(wide["label"].values).cuda() - 1\n{STEP}')
    assert finding.notes[0].startswith("`wide['label'].iloc[300]` is 8, which becomes 7")


def test_a_label_is_found_in_a_dict_of_tensors(notebook):
    finding = run_all(notebook, IMPORTS, DATA, 'batch = {"labels": Y + 0}', f'y = batch["labels"].to(device)\n{STEP}')
    assert finding.notes[0].startswith("`batch['labels'][300]` is 7")


@pytest.mark.parametrize(
    "labels",
    [
        'y = torch.tensor(df["label"].clip(0, 4).values)',
        'y = torch.tensor(df["label"].replace(7, 0).values)',
        'y = torch.tensor(df[df["label"] < 5]["label"].values)',
        'y = torch.tensor(df["label"].iloc[:20].values)',
        'y = torch.tensor(df["label"].head(20).values)',
        'df["label"] %= 5; y = torch.tensor(df["label"].values); df["label"] = 9',
        'df.loc[300, "label"] = 0; y = torch.tensor(df["label"].values); df.loc[300, "label"] = 9',
        'y = torch.tensor(df["label"].values % 5); df.replace(7, 9, inplace=True)',
        'batch = {"ages": Y, "labels": Y % 5}; y = batch["labels"]',
        'batch = {"labels": Y}; batch["labels"] = Y % 5; y = batch["labels"]',
        'batch = {"labels": Y}; batch.update(labels=Y % 5); y = batch["labels"]',
        'batch = {"labels": Y % 5}; y = batch["labels"] * 1; batch["labels"] = Y',
    ],
)
def test_a_bad_value_that_never_reached_the_op_is_not_blamed(notebook, labels):
    finding = run_all(
        notebook,
        IMPORTS,
        DATA,
        f"{labels}\ny = y.cuda()\nids = (torch.ones(len(y)) * 9).long().cuda()",
        "F.cross_entropy(nn.Embedding(3, 5).cuda()(ids), y).item()",
    )
    assert finding.kind == "device-assert" and "The indices in `ids` must be 0 to 2" in " ".join(finding.notes)


class AnyId:
    def __eq__(self, other):
        return True


def test_the_last_batch_is_not_taken_for_an_earlier_one_with_its_id(kernel, monkeypatch):
    monkeypatch.setattr(index_sources, "id", lambda value: AnyId(), raising=False)
    loader = own_dataset("self.data = data", "{k: v[i] for k, v in self.data.items()}", '{"x": X, "labels": Y}')
    finding = run_all(kernel, IMPORTS, DATA, loader, OF_DICTS)
    assert finding.notes[0].startswith("`self.data['labels'][300]` is 7")
