"""A card for two devices or dtypes names the cause, and its fix is taken and run."""

import pytest

from tests.diagnose.helpers import run_all, take
from tests.gpu.cells import IMPORTS, model_class

MOVED = "net = Net().to(device)"
CALL = "net(torch.randn(4, 8).to(device))"
BATCHES = "for x, y in DataLoader(TensorDataset(torch.randn(8, 8), torch.arange(8)), 4):\n    "
TWO_STATES = "self.rnn = nn.LSTM(8, 4)\n    def start(self):\n        return torch.zeros(1, 4), torch.zeros(1, 4)"
PLOTS = "import matplotlib.pyplot as plt\nplt.close('all')"
LOSSES = """\
net, losses = nn.Linear(3, 1).cuda(), []
for step in range(4):
    losses.append(net(torch.ones(3).cuda()).sum())"""

SLIPS = {
    "model": (model_class(), "net = Net()", CALL, "`net` was never moved", "Net().to(device)"),
    "library model": ("", "net = nn.TransformerEncoderLayer(8, 2, 8)", CALL, "never moved", "8).to(device)"),
    "model moved back": (model_class(), f"{MOVED}\nnet.cpu()", CALL, "`net` is on cpu", "+ net.to(device)"),
    "parameter of a model": (
        model_class("self.bias = nn.Parameter(torch.zeros(8))", "return x + self.bias"),
        *("net = Net()", CALL, "never moved", "Net().to(device)"),
    ),
    "buffer": (
        model_class("self.pe = torch.zeros(20, 8)", "return self.fc(x) + self.pe[: len(x)]"),
        *("net = Net()\nnet.to(device)", CALL, "no parameter or registered buffer", 'self.register_buffer("pe", '),
    ),
    "buffer and model": (
        model_class("self.pe = torch.zeros(8)", "return self.fc(x + self.pe)"),
        *("net = Net()", CALL, "never moved", "register_buffer"),
    ),
    "trained tensor": (
        model_class("self.w = torch.ones(8, requires_grad=True)", "return x * self.w"),
        *(MOVED, CALL, "no parameter", "nn.Parameter(torch.ones"),
    ),
    "dict of layers": (
        model_class("self.heads = {'a': nn.Linear(8, 2)}", "return self.heads['a'](x)"),
        *(MOVED, CALL, "plain dict", "nn.ModuleDict({"),
    ),
    "list of parameters": (
        model_class("self.ws = [nn.Parameter(torch.ones(8))]", "return x * self.ws[0]"),
        *(MOVED, CALL, "plain list", "nn.ParameterList(["),
    ),
    "list of own layers": (
        model_class().replace("Net", "Block") + "\n" + model_class("self.bs = [Block()]", "return self.bs[0](x)"),
        *(MOVED, CALL, "`self.bs` is a plain list", "nn.ModuleList([Block()])"),
    ),
    "new head": (model_class(), f"{MOVED}\nnet.fc = nn.Linear(8, 2)", CALL, "after the model was", "2).to(device)"),
    "new layer of a Sequential": (
        *("", "net = nn.Sequential(nn.Linear(8, 8)).to(device)\nnet[0] = nn.Linear(8, 2)", CALL),
        *("after the model was", "2).to(device)"),
    ),
    "data": (model_class(), MOVED, BATCHES + "net(x)", "`x` is not moved", "net(x.to(device))"),
    "labels": (model_class(), MOVED, BATCHES + "F.nll_loss(net(x.cuda()), y)", "`y` is not moved", "y.to(device)"),
    "two copies": (
        *(model_class(), MOVED, BATCHES + "x.to(device)\n    y.to(device)\n    F.nll_loss(net(x), y)"),
        *("which line 3 drops", "y = y.to(device)"),
    ),
    "tuple of copies": (
        *(model_class(), MOVED, BATCHES + "x.to(device), y.to(device)\n    F.nll_loss(net(x), y)"),
        *("which line 2 drops", "x, y = x.to(device), y.to(device)"),
    ),
    "list of copies": (
        *(model_class(), MOVED, BATCHES + "[x.cuda(), len(x), y.cuda()]\n    F.nll_loss(net(x), y)"),
        *("which line 2 drops", "x, _, y = [x.cuda(), len(x), y.cuda()]"),
    ),
    "comprehension of copies": (
        *(model_class(), MOVED, BATCHES + "[t.to(device) for t in (x, y)]\n    F.nll_loss(net(x), y)"),
        *("`x` stays as it was", "x, y = [t.to(device) for t in (x, y)]"),
    ),
    "tuple in an earlier cell": (
        *("", "a, b = torch.ones(3), torch.ones(3)\n(a.to(device), b.to(device))", "torch.ones(3).cuda() + b"),
        *("`b` stays as it was", "a, b = (a.to(device), b.to(device))"),
    ),
    "copies of a dict's items": (
        model_class(),
        MOVED + "\nb = {'x': torch.ones(4, 8), 'y': torch.arange(4)}",
        "b['x'].to(device), b['y'].to(device)\nF.nll_loss(net(b['x']), b['y'])",
        *("which line 1 drops", "b['x'], b['y'] = b['x'].to(device), b['y'].to(device)"),
    ),
    "copy of an attribute": (
        "class Data:\n    def __init__(self):\n        self.x = torch.ones(3)",
        *("d = Data()\nd.x.to(device)", "d.x + torch.ones(3).cuda()", "`d.x` stays as it was", "d.x = d.x.to(device)"),
    ),
    "two states": (
        model_class(TWO_STATES, "return self.rnn(x, self.start())"),
        *(MOVED, CALL, "makes its tensor on the CPU", "4, device=device), torch.zeros(1, 4, device=device)"),
    ),
    "noise": ("", "mu = torch.ones(3).to(device)", "mu + torch.randn(mu.size()) * 2", "on the CPU", "device=device)"),
    "written values": ("", "x = torch.ones(2).to(device)", "x * torch.tensor([1, 2])", "on the CPU", "device=device)"),
    "running sum": ("", "total = torch.zeros(3)", "total += torch.ones(3).cuda()", "on the CPU", "3, device=device)"),
    "class weights": (
        *("", "loss = nn.NLLLoss(weight=torch.ones(3))", "loss(torch.ones(2, 3).cuda(), torch.arange(2).cuda())"),
        *("`loss` was never moved", ").to(device)"),
    ),
    "to NumPy": ("", "p = torch.ones(3).to(device)", "p.numpy()", "main memory", "p.detach().cpu().numpy()"),
    "labels to scikit-learn": (
        *("from sklearn.metrics import f1_score", "y = torch.arange(4) % 2\nguess = y.cuda()", "f1_score(y, guess)"),
        *("`guess` is on cuda", "f1_score(y, guess.cpu())"),
    ),
    "two outputs to a plot": (
        *(PLOTS, "z = nn.Linear(3, 2).cuda()(torch.ones(9, 3).cuda())", "plt.scatter(z[:, 0], z[:, 1])"),
        *("`z[:, 0]` is on cuda", "z[:, 0].detach().cpu(), z[:, 1].detach().cpu()"),
    ),
    "losses to a plot": (PLOTS, LOSSES, "plt.plot(losses)", "main memory", "[each.item() for each in losses]"),
    "losses to NumPy": ("", LOSSES, "np.mean(losses)", "main memory", "[each.item() for each in losses]"),
    "to an array": ("", "z = torch.ones(3).cuda()", "np.array(z.detach())", "main memory", "(z.detach().cpu())"),
    "joined by NumPy": ("", "z = torch.arange(3).cuda()", "np.hstack([np.ones(2), z])", "`z` is on cuda", "z.cpu()"),
    "array in a sum": (
        *("", "z = torch.ones(3).cuda()\nshift = np.ones(3)", "z - shift"),
        *("`shift` is a NumPy array", "z - torch.as_tensor(shift, device=device)"),
    ),
    "dropped cast": ("", "x = torch.ones(4, 8).double()\nx.float()", "nn.Linear(8, 2)(x)", "drops", "x = x.float()"),
    "list left in float32": (
        model_class("self.more = []; self.more.append(nn.Linear(8, 8))", "return self.more[0](self.fc(x))"),
        *("net = Net().double()", "net(torch.ones(4, 8).double())", "plain list", "nn.ModuleList([])"),
    ),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_the_cause_is_named_and_the_fix_runs(gpu, kernel, slip):
    first, second, third, cause, added = SLIPS[slip]
    cells = {1: IMPORTS, 2: first or "pass", 3: second, 4: third}
    finding = run_all(kernel, *cells.values())
    assert cause in " ".join([finding.summary, *finding.story])
    (fix,) = finding.fixes
    assert added in "\n".join(fix.diff) and "cuda:0" not in "\n".join(fix.diff)
    take(kernel, fix, cells)


@pytest.mark.parametrize(
    ("cell", "added"),
    [("frames * window", "frames * cp.asarray(window)"), ("np.array(frames)", "np.array(frames.get())")],
)
def test_numpy_and_cupy_are_mixed(real_gpu, kernel, cell, added):
    (fix,) = run_all(kernel, "import numpy as np, cupy as cp\nframes, window = cp.ones((3, 4)), np.ones(4)", cell).fixes
    assert fix.cell == added
    kernel.setup(fix.cell)


def test_an_array_given_to_a_layer_on_the_gpu_is_not_said_to_be_a_stray_tensor(gpu, kernel):
    finding = run_all(kernel, IMPORTS, "nn.Linear(3, 1).cuda()(np.ones((2, 3)))")
    assert finding.kind == "bad-argument" and "takes one torch tensor" in finding.summary


def test_indices_in_an_array_need_not_be_on_the_gpu(gpu, notebook):
    notebook.setup(IMPORTS)
    ran = notebook.check("z = torch.ones(4, 3).cuda()\nz[np.array([0, 2])] * np.float32(2) + z.new_tensor(np.ones(3))")
    assert (ran.error, ran.report.findings, ran.report.notes) == (None, [], [])


def test_an_error_about_a_device_is_not_said_to_be_about_a_shape(real_gpu, kernel):
    kernel.setup(IMPORTS)
    ran = kernel.run("nn.utils.rnn.pack_padded_sequence(torch.ones(5, 2, 3).cuda(), torch.tensor([5, 4]).cuda())")
    assert ran.error is not None and not ran.cards


def test_without_a_variable_for_the_device_the_models_own_is_used(gpu, kernel):
    cell = "import torch\nnet = torch.nn.Linear(8, 2).cuda()\nx = torch.ones(4, 8)\nnet(x)"
    (fix,) = run_all(kernel, cell).fixes
    assert fix.cell.endswith("net(x.to(next(net.parameters()).device))")
    kernel.setup(fix.cell)


def test_a_layer_made_in_forward_is_not_just_moved(gpu, kernel):
    finding = run_all(kernel, IMPORTS, model_class(forward="return nn.Linear(8, 2)(x)"), MOVED, CALL)
    assert "made anew in each call" in finding.story[0] and not finding.fixes


def test_a_move_to_a_device_does_not_make_a_dtype_the_lists_fault(gpu, kernel):
    layers = model_class("self.more = [nn.Linear(8, 8)]", "return self.more[0](x)")
    finding = run_all(kernel, IMPORTS, layers, "net = Net().to('cpu')", "net(torch.ones(4, 8).double())")
    assert finding.kind == "dtype-mismatch" and "plain list" not in " ".join(finding.story)
