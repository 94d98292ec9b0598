# Every target sets up what it needs in .venv. `make PYTHON=python3.12 lab` chooses the interpreter.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
LAB_SETTINGS = $(VENV)/share/jupyter/lab/settings/overrides.d/tfdebug.json
# An editable install copies the lab extension, so a change to it needs another install.
INSTALLED = pyproject.toml $(wildcard tfdebug/labextension/*)

# JupyterLab will not start as root unless told to, and in a container there is often no other user.
AS_ROOT = $(if $(filter 0,$(shell id -u)),--allow-root)

# Each worker loads every framework, so there are at most four. A file's tests stay together, and in their order.
SIDE_BY_SIDE ?= --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
QUICK_TESTS = tests/capture tests/exercises/test_checker.py tests/magic/test_api.py tests/magic/test_cells.py tests/render tests/widgets

.PHONY: lab course lint lock test test-quick test-gpu test-packaging bench bench-gpu notebooks screenshots

lab: $(VENV)/.lab
course: $(VENV)/.course
lab course: $(LAB_SETTINGS)
	$(BIN)/jupyter lab $(AS_ROOT) $(LAB_OPTIONS) notebooks/01_tour.ipynb --ServerApp.root_dir=.

lint: $(VENV)/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest $(SIDE_BY_SIDE)
	$(BIN)/pytest $(SIDE_BY_SIDE) --nbval notebooks --nbval-sanitize-with notebooks/sanitize.cfg

test-quick: lint
	$(BIN)/pytest $(SIDE_BY_SIDE) $(QUICK_TESTS)

test-gpu: $(VENV)/.test
	bash scripts/check_gpu.sh $(BIN)/pytest

test-packaging: $(VENV)/.test
	$(BIN)/pytest tests/packaging

bench: $(VENV)/.test
	$(BIN)/python -m benchmarks.tracing
	$(BIN)/python -m benchmarks.budget
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.mutation
	$(BIN)/python -m benchmarks.reruns
	$(BIN)/python -m benchmarks.ops
	$(BIN)/python -m benchmarks.widgets

bench-gpu: $(VENV)/.test
	$(BIN)/python -m benchmarks.ops --gpu
	$(BIN)/python -m benchmarks.gpu_tracing

notebooks: $(VENV)/.test
	$(BIN)/python -m scripts.refresh_notebooks

screenshots: $(VENV)/.test
	$(BIN)/python -m docs.screenshots

# The cards name line numbers, so show them.
$(LAB_SETTINGS): binder/line-numbers.json | $(VENV)/.pip
	mkdir -p $(@D)
	cp $< $@

# Keeps the versions that are locked already. `make lock LOCK_OPTIONS=--upgrade` takes the newest.
lock: | $(VENV)/.pip
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --extra lab --group frameworks --group test --universal --python-version 3.11 \
		--no-annotate --custom-compile-command 'make lock' --quiet --output-file constraints.txt $(LOCK_OPTIONS)

$(VENV)/.pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("tfdebug needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=25.1'  # the first with --group
	touch $@

# The tour needs only NumPy. The frameworks are several GB on Linux, where PyTorch brings CUDA.
$(VENV)/.lab: $(INSTALLED) | $(VENV)/.pip
	$(BIN)/python -m pip install --editable '.[lab]'
	touch $@

$(VENV)/.course: $(INSTALLED) | $(VENV)/.pip
	$(BIN)/python -m pip install --editable '.[lab]' --group frameworks
	touch $@ $(VENV)/.lab

$(VENV)/.test: $(INSTALLED) constraints.txt | $(VENV)/.pip
	$(BIN)/python -m pip install --editable '.[lab]' --group frameworks --group test --constraint constraints.txt
	touch $@ $(VENV)/.lab $(VENV)/.course
