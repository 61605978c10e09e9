PYTHON ?= python3
BIN := .venv/bin
# For PyTorch without CUDA's gigabytes: make run TORCH_INDEX=https://download.pytorch.org/whl/cpu
TORCH_INDEX ?=
# Python compiles what it imports. To compile all of PyTorch ahead would double the install's time,
# so it is only imported, on the core that pip leaves idle.
PIP := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt

.PHONY: run test quick lint docs wheel benchmark results

run: .venv/.installed
	$(BIN)/quad-mj train $(ARGS)

# The tests of the parts, which start no sweep, compile no C++ and fly few benchmarks.
QUICK := agile airframes betaflight betaflight_tune blackbox caches control envs estimates \
	flight_logs format_1_learners layout learners metrics networks own_terms physics real_rotors \
	rewards studies tracing track_paths watching world

# The install compiles nothing ahead, so without bytecode every process would compile PyTorch.
run test quick: export PYTHONDONTWRITEBYTECODE =

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

quick: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist worksteal $(QUICK:%=tests/test_%.py) -k 'not solves_pendulum' $(ARGS)

# mypy cannot follow agents/ to quad_mj.agents, so it gets the package as it is installed.
lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -r quad_mj benchmarks build/typed && cp -r agents build/typed/quad_mj
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml quad_mj benchmarks

# The site, in build/site. A broken link, or a name that the API reference cannot find, fails it.
docs: .venv/.installed-docs
	rm -rf build/manual && mkdir -p build/manual/pages build/manual/source
	tar -c README.md CHANGELOG.md docs outputs/paper/figures outputs/paper/tables tests/lab \
		| tar -x -C build/manual/pages
	mv build/manual/pages/docs/mkdocs.yml build/manual
	cp -r quad_mj build/manual/source && cp -r agents build/manual/source/quad_mj
	$(BIN)/mkdocs build --config-file build/manual/mkdocs.yml

wheel: .venv/.installed-dev
	rm -rf build/lib dist
	$(BIN)/python -m build --wheel

benchmark: .venv/.installed-peers
	$(BIN)/python -m benchmarks $(ARGS)

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX)) torch
	$(BIN)/python -W ignore -c 'import torch' & $(PIP) --editable . && wait
	touch $@

.venv/.installed-%: .venv/.installed
	$(PIP) --editable '.[$*]'
	touch $@

# Retrain assets/paper, redraw outputs/paper, and ship seed 0 of each controller.
results: .venv/.installed
	rm -rf outputs/paper/runs outputs/paper/data
	$(BIN)/quad-mj paper --presets --out outputs/paper
	$(BIN)/python -m benchmarks.ship outputs/paper/data
