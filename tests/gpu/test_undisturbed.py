"""On a real GPU, a traced cell gives the plain cell's numbers, and no card."""

import pytest

from tests.gpu.cells import IMPORTS

MODEL = """
    torch.manual_seed(0)
    model = nn.Sequential(nn.Embedding(50, 16), nn.Flatten(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 5)).cuda()
    ids, y = torch.randint(0, 50, (32, 4), device=device), torch.randint(0, 5, (32,), device=device)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    with torch.no_grad():
        model(ids)
    """

CELLS = {
    "autocast": """
        scaler = torch.amp.GradScaler()
        for step in range(3):
            with torch.autocast("cuda"):
                loss = F.cross_entropy(model(ids) @ torch.eye(5, device=device), y)
            optimizer.zero_grad()
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
        loss.item()
        """,
    "graph capture": """
        graph = torch.cuda.CUDAGraph()
        with torch.no_grad(), torch.cuda.graph(graph):
            loss = F.cross_entropy(model(ids), y)
        ids.zero_()
        graph.replay()
        loss.item()
        """,
    "no waiting allowed": """
        torch.cuda.set_sync_debug_mode("error")
        scores = model(ids)
        loss = F.cross_entropy(scores, y) + scores.gather(1, y[:, None]).mean() + ids[y].float().mean()
        torch.cuda.set_sync_debug_mode("default")
        loss.item()
        """,
    "side stream": """
        side, pinned = torch.cuda.Stream(), ids.cpu().pin_memory()
        with torch.cuda.stream(side):
            batch = pinned.to(device, non_blocking=True)
        torch.cuda.current_stream().wait_stream(side)
        F.cross_entropy(model(batch), y).item()
        """,
    "compiled": """
        @torch.compile(fullgraph=True)
        def loss_of(ids, y):
            return F.cross_entropy(model(ids) * 2, y)
        loss_of(ids, y).item()
        """,
    "graph capture in CuPy": """
        import cupy
        table, rows = cupy.arange(12.0).reshape(4, 3), cupy.array([1, 3])
        cupy.take(table, rows, axis=0) * 2
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            picked = cupy.take(table, rows, axis=0) * 2
            stream.end_capture().launch()
            stream.synchronize()
        picked.tolist()
        """,
}


@pytest.mark.parametrize("name", CELLS)
def test_tracing_changes_nothing(real_gpu, notebook, name):
    notebook.setup(IMPORTS)
    notebook.setup(MODEL)
    traced = notebook.check(CELLS[name])
    notebook.setup(MODEL)
    plain = notebook.run(CELLS[name])
    assert (traced.error, traced.report.findings, traced.result) == (None, [], plain.result)
