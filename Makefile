PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-site test-histories lint

demo: .venv/run-installed
	@$(BIN)/veingate-sim demo

# More workers than cores: the daemon's tests mostly wait for real time to pass.
# They fill the cores, so BLAS threads would only get in each other's way.
test: .venv/dev-installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 5 --dist loadfile --no-loadscope-reorder

test-site: .venv/dev-installed
	$(BIN)/pytest tests/site

test-histories: .venv/dev-installed
	VEINGATE_HISTORIES=130 $(BIN)/pytest -n 2 --timeout 0 -rP --show-capture stdout \
	    tests/admin/test_histories.py tests/site/test_histories.py

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/run-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/run-installed

include $(wildcard make/*.mk)
