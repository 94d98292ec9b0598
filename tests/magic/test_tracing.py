"""What a traced cell shows: its flow, its loops, the history of its sizes, and the bugs that raise nothing."""

import pytest


@pytest.fixture
def notebook(notebook):
    notebook.setup("import numpy as np, torch\nfrom torch import nn\nimport torch.nn.functional as F")
    return notebook


def steps(ran):
    return [(step.source, step.results[0].shape, step.count) for step in ran.report.steps if step.results]


def test_one_axis_keeps_its_id_through_a_model(notebook):
    report = notebook.check("""
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.fc = nn.Linear(4, 4)
            def forward(self, x):
                return self.fc(x).T
        batch = 4
        Net()(torch.ones(batch, 4))
    """).report
    made, call, linear, transposed = report.steps
    assert (call.depth, linear.depth, transposed.inputs) == (0, 1, [linear.id])
    assert made.results[0].axis_ids[0] == linear.results[0].axis_ids[0] == call.results[0].axis_ids[1]
    assert made.results[0].axis_ids[1] not in call.results[0].axis_ids
    assert report.axes[made.results[0].axis_ids[0]].label == "batch"


def test_a_long_loop_is_sampled_and_folded_with_its_true_count(notebook):
    ran = notebook.check("x = np.zeros(3)\nfor i in range(10):\n    for j in range(1000):\n        x = x + 1")
    assert steps(ran) == [("np.zeros(3)", (3,), 1), ("x + 1", (3,), 10_000)]
    assert notebook["x"][0] == 10_000
    assert "sampled" in ran.text


def test_the_steps_inside_a_sampled_call_have_their_true_counts(notebook):
    ran = notebook.check("""
        def g(x):
            return x * 2
        def f(x):
            for _ in range(3):
                x = g(x)
            return x + 1
        for i in range(40):
            f(np.ones(2))
    """)
    assert {source: count for source, _, count in steps(ran)} == {
        "np.ones(2)": 40, "f(np.ones(2))": 40, "g(x)": 120, "x * 2": 120, "x + 1": 40,
    }  # fmt: skip


def test_an_object_of_a_redefined_class_is_called_outdated(notebook):
    net = "class Net(nn.Module):\n    def __init__(s):\n        super().__init__(); s.fc = nn.Linear({}, 2)\n"
    net += "    def forward(self, x): return self.fc(x)\n"
    notebook.setup(net.format(20) + "net = Net()")
    notebook.setup(net.format(10))
    ran = notebook.check("net(torch.rand(3, 10))")
    assert "`Net` has been defined again" in ran.text
    assert not any("The 20" in sentence and "forward" in sentence for sentence in ran.finding.story)


def test_a_growing_sequence_gets_no_larger_table(notebook):
    finding = notebook.check("table = nn.Embedding(5, 2)\nfor n in range(1, 9):\n    table(torch.arange(n))").finding
    assert finding.fixes == []
    assert any("sequence is longer" in sentence for sentence in finding.story)


def test_shapes_that_keep_changing_give_a_short_report(notebook):
    ran = notebook.check("for n in range(20_000):\n    x = np.empty((n, 0))")
    assert len(ran.report.steps) < 10


@pytest.mark.parametrize(
    "loop",
    [
        "for x in torch.utils.data.DataLoader(data, batch_size=4):",
        "for i in range(0, len(data), 4):\n    x = data[i : i + 4]",
        "i = 0\nwhile i < len(data):\n    x = data[i : i + 4]\n    i += 4",
    ],
)
def test_a_short_last_batch_is_explained(notebook, loop):
    ran = notebook.check(f"data = torch.rand(403, 5)\n{loop}\n    h = x * 2\n    y = h + torch.zeros(4, 5)")
    assert [operand.shape for operand in ran.finding.operands] == [(3, 5), (4, 5)]
    assert "h.shape[0]" in ran.finding.fixes[0].diff[1]


def test_a_failure_in_a_turn_that_was_not_sampled_shows_that_turns_shapes(notebook):
    ran = notebook.check("""
        def double(x):
            return np.concatenate([x, x]) + np.ones(6)
        for i in range(1000):
            double(np.ones(5 if i == 700 else 3))
    """)
    assert (ran.finding.at.line, [o.shape for o in ran.finding.operands]) == (3, [(10,), (6,)])


def test_a_size_is_followed_into_an_earlier_cell(notebook):
    notebook.setup("""
        WIDTH = 6
        class Net(nn.Module):
            def __init__(self, width):
                super().__init__()
                self.fc = nn.Linear(width, 2)
            def forward(self, x):
                return self.fc(x)
        net = Net(WIDTH).to("cpu")
    """)
    finding = notebook.check("net(torch.tensor([[0.1, 0.4, 0.2, 0.9, 0.5]]))").finding
    assert (finding.at.cell, finding.at.line, finding.at.in_cell) == (2, 7, False)
    assert (finding.origins[0].cell, finding.origins[0].line) == (2, 1)
    named = [*(fix.title for fix in finding.fixes), *finding.advice]
    assert any("line 1 of cell [2], write `5` in place of `6`" in words for words in named)


def test_a_fix_in_an_earlier_cell_leaves_this_cell_as_it_is(notebook):
    notebook.setup("x = torch.rand(20, 3)\nx = x.T")
    fix = notebook.check("nn.Linear(3, 2)(x)").finding.fixes[0]
    assert (fix.diff[0], fix.cell) == ("- x = x.T", None)


def test_an_op_without_a_rule_shows_its_operands_and_gets_the_plain_card(notebook):
    ran = notebook.check("a = np.ones((2, 4))\nnp.cross(a, np.ones((2, 5)))")
    failed = ran.report.steps[-1]
    assert failed.failed and "no rule" in ran.finding.notes[0]
    assert [operand.shape for operand in failed.operands] == [(2, 4), (2, 5)]
    assert ran.report.axes[failed.operands[0].axis_ids[1]].born.line == 2


def test_a_fix_is_checked_against_the_code_that_never_ran(notebook):
    joined = "a, b = torch.ones(2, 3), torch.ones(2, 4)\nc = torch.cat([a, b])\n"
    assert notebook.check(joined + "c @ torch.ones(7, 1)").finding.fixes[0].checked
    fixes = notebook.check(joined + "c @ torch.ones(5, 1)").finding.fixes
    assert not any(fix.checked for fix in fixes)


@pytest.mark.parametrize(
    "cell",
    [
        "torch.rand(8, 5) + torch.rand(7, 5)",
        "np.random.rand(6, 8).reshape(7, 7)",
        "F.cross_entropy(torch.tensor([[0.5, 1.5, 0.1], [2.0, 0.3, 0.1]]), torch.tensor([0, 9]))",
        "nn.BatchNorm1d(10)(torch.randn(4, 7, 10)) @ torch.randn(10, 3) + torch.randn(4, 3)",
        "F.mse_loss(torch.randn(8, 3), torch.randn(6, 3))",
    ],
)
def test_the_data_is_never_cut_or_resized_to_fit(notebook, cell):
    finding = notebook.check(cell).finding
    assert not [fix for fix in finding.fixes if fix.checked]
    assert finding.advice


def test_a_silent_broadcast_gives_its_consequence_and_can_be_ignored(notebook):
    cell = "y = np.ones(5)\nprediction = np.ones((5, 2)) @ np.ones((2, 1))\nloss = ((y - prediction) ** 2).mean()"
    finding = notebook.check(cell).finding
    assert (finding.severity, finding.kind) == ("warning", "silent-broadcast")
    assert "25 values" in finding.notes[0]
    assert notebook.check(cell + "  # tfcheck: ignore").report.findings == []


def test_a_fix_that_passes_through_an_op_without_a_rule_is_not_called_checked(notebook):
    finding = notebook.check(
        "x = np.ones((4, 2)) @ np.ones((2, 1))\nnp.insert(x, 0, 1, axis=0) - np.arange(5.0)"
    ).finding
    assert (finding.kind, finding.fixes[0].checked) == ("silent-broadcast", False)


def test_a_softmax_over_one_unit_may_be_meant_for_another_axis_or_as_a_sigmoid(notebook):
    finding = notebook.check("nn.Linear(8, 1)(torch.rand(4, 7, 8)).softmax(dim=-1)").finding
    named = " ".join([*(fix.title for fix in finding.fixes), *finding.advice])
    assert "along axis 1, not -1" in named and "use `sigmoid`" in named


def test_a_reshaped_target_against_a_flat_prediction_is_caught(notebook):
    cell = "y = np.ones(5).reshape(-1, 1)\nprediction = np.ones((5, 2)) @ np.ones(2)\n((y - prediction) ** 2).mean()"
    assert notebook.check(cell).finding.kind == "silent-broadcast"


@pytest.mark.parametrize(
    "cell",
    [
        "np.array([[1], [2], [3]]) + np.array([1, 2, 3])",
        "x = np.ones((4, 2))\n(x**2).sum(1, keepdims=True) + (x**2).sum(1)",
        "x = torch.ones(4)\nx.unsqueeze(1) * x",
        "x = np.ones(4)\nx[:, np.newaxis] - x",
    ],
)
def test_a_broadcast_that_was_asked_for_is_quiet(notebook, cell):
    assert notebook.check(cell).report.findings == []


def test_a_doomed_loop_warns_before_it_ends(notebook):
    ran = notebook.check("""
        import sys
        for epoch in range(50):
            loss = F.mse_loss(nn.Linear(2, 1)(torch.ones(4, 2)), torch.ones(4))
            print(f"epoch {epoch}", file=sys.stderr)
    """)
    assert ran.stderr.count("tfcheck:") == 1
    assert ran.stderr.index("tfcheck: line 4") < ran.stderr.index("epoch 0")


def test_a_broadcast_in_a_compiled_step_warns_after_the_first_turn(notebook):
    ran = notebook.check("""
        import sys, jax, jax.numpy as jnp
        step = jax.jit(lambda w: ((jnp.ones((4, 2)) @ w - jnp.ones(4)) ** 2).mean())
        for epoch in range(50):
            step(jnp.ones((2, 1)))
            print(f"epoch {epoch}", file=sys.stderr)
    """)
    assert ran.stderr.index("tfcheck: line 3") < ran.stderr.index("epoch 1")


def test_a_doomed_fit_warns_before_it_starts(notebook):
    ran = notebook.check("""
        import sys, keras
        model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(3)])
        model.compile("sgd", "sparse_categorical_crossentropy")
        started = keras.callbacks.LambdaCallback(on_train_begin=lambda _: print("started", file=sys.stderr))
        model.fit(np.ones((4, 2)), np.arange(4) % 3, callbacks=[started], verbose=0)
    """)
    assert ran.finding.kind == "activation-mismatch"
    assert ran.stderr.index("tfcheck:") < ran.stderr.index("started")


def test_the_flow_goes_inside_a_tf_function(notebook):
    ran = notebook.check("""
        import tensorflow as tf
        @tf.function
        def f(x):
            return tf.reduce_sum(x, axis=0)
        f(tf.ones((2, 3)))
    """)
    assert ("tf.reduce_sum(x, axis=0)", (3,), 1) in steps(ran)


def test_a_tensor_where_one_number_belongs(notebook):
    assert notebook.check("scores = np.ones(3)\nint(scores)").finding.operands[0].name == "scores"


@pytest.mark.parametrize(
    ("cell", "repaired"),
    [
        ("x = np.random.rand(6)\nx.reshape(2, 3)\nx @ np.random.rand(3, 4)", "x = x.reshape(2, 3)"),
        (
            "x_test, y_test, y_train = torch.rand(3), torch.rand(3), torch.rand(8)\nF.mse_loss(x_test, y_train)",
            "y_test)",
        ),
        ("F.cross_entropy(torch.tensor([0, 1]), torch.randn(2, 3))", "(torch.randn(2, 3), torch.tensor([0, 1]))"),
        ("out = nn.LSTM(3, 4)(torch.rand(5, 2, 3))\nnn.Linear(4, 1)(out)", "(torch.rand(5, 2, 3))[0]"),
        (
            "gru, outs = nn.GRU(4, 6, batch_first=True), []\nfor t in range(3):\n"
            "    outs.append(gru(torch.rand(2, 1, 5))[0])\n"
            "torch.cat(outs, 1) @ torch.rand(2, 6, 1) + torch.rand(2, 3, 3)",
            "GRU(5, 6",
        ),
    ],
)
def test_the_fix_for_a_common_slip(notebook, cell, repaired):
    fix = notebook.check(cell).finding.fixes[0]
    assert repaired in fix.cell
    again = notebook.run_raw(fix.cell)
    assert (fix.checked, again.error, again.report.findings) == (True, None, [])


def test_unpacking_the_wrong_number_of_sizes(notebook):
    finding = notebook.check("x = torch.ones(4, 6)\nbatch, steps, width = x.shape").finding
    assert (finding.kind, finding.operands[0].name, finding.operands[0].shape) == ("rank-mismatch", "x", (4, 6))


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        ("jax.vmap(f)(jnp.ones((4, 3)), jnp.ones((5, 3)))", "dim-mismatch"),
        ("jax.vmap(f, in_axes=(0, 1))(jnp.ones((4, 3)), jnp.ones(3))", "axis-out-of-range"),
        ("jax.grad(f)(jnp.ones(3), jnp.ones(3))", "rank-mismatch"),
        ("jax.lax.scan(lambda c, x: (f(c, x), x), jnp.ones(1), jnp.ones((4, 3)))", "dim-mismatch"),
    ],
)
def test_jax_transformations(notebook, call, kind):
    assert notebook.check(f"import jax, jax.numpy as jnp\ndef f(a, b):\n    return a * b\n{call}").finding.kind == kind


def test_devices_are_shown_and_a_mix_is_explained(notebook):
    ran = notebook.check("a = torch.ones(3, device='meta')\na + torch.ones(3)")
    assert (ran.finding.kind, [o.device for o in ran.finding.operands]) == ("device-mismatch", ["meta", "cpu"])


def test_dask_is_traced_without_being_computed(notebook):
    ran = notebook.check("""
        import dask, dask.array as da
        lazy = da.from_delayed(dask.delayed(lambda: 1 / 0)(), (4, 3), float)
        rows = lazy[lazy[:, 0] > 0]
        da.concatenate([lazy, da.ones((4, 2))])
    """)
    assert ("lazy[lazy[:, 0] > 0]", (None, 3), 1) in steps(ran)
    assert ran.finding.operands[1].shape == (4, 2)


QUIET_WORK = {
    "scikit-learn": """
        from sklearn.datasets import load_digits
        from sklearn.decomposition import PCA
        from sklearn.linear_model import RidgeClassifier
        from sklearn.model_selection import cross_val_score
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer, StandardScaler
        X, y = load_digits(return_X_y=True)
        scaled = FunctionTransformer(lambda x: x / 16)
        model = make_pipeline(scaled, StandardScaler(), PCA(9, random_state=0), RidgeClassifier())
        result = [*cross_val_score(model, X[:300], y[:300], cv=2), (model.fit(X, y).predict(X) == y).mean()]
    """,
    "pandas and matplotlib": """
        import matplotlib.pyplot as plt, pandas as pd
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 2)), columns=["a", "b"]).assign(k=[0, 1] * 3)
        centred = frame[["a"]] - frame[["a"]].mean()
        means = frame.groupby("k").transform(lambda column: column - column.mean())
        figure, axes = plt.subplots(2, 2)
        for ax, (name, column) in zip(axes.flat, frame.items()):
            ax.plot(column.values, label=name)
        axes[1, 1].imshow(frame.corr())
        plt.close(figure)
        result = [*centred["a"], *means["b"], len(axes[0, 0].lines)]
    """,
    "a transformer's training step": """
        from transformers import GPT2Config, GPT2LMHeadModel
        torch.manual_seed(0)
        model = GPT2LMHeadModel(GPT2Config(vocab_size=30, n_positions=16, n_embd=8, n_layer=2, n_head=2))
        ids = torch.randint(0, 30, (2, 7))
        optimizer = torch.optim.AdamW(model.parameters())
        output = model(ids, labels=ids)
        output.loss.backward()
        optimizer.step()
        result = model(ids).logits[:, -1].softmax(-1).tolist()
    """,
}


@pytest.mark.parametrize("cell", QUIET_WORK.values(), ids=QUIET_WORK)
def test_real_library_code_stays_quiet_and_unchanged(notebook, cell):
    notebook.setup(cell)
    plain = notebook["result"]
    notebook.run("%tfcheck on")
    ran = notebook.run(cell)
    assert (ran.error, ran.cards, ran.report.traced) == (None, [], True)
    assert notebook["result"] == plain
