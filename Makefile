VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-slow lint

demo: $(VENV)/.installed
	$(BIN)/affect-eval run

test: $(VENV)/.developing
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -m "not slow" -n 2 --dist worksteal

test-slow: $(VENV)/.developing
	$(BIN)/pytest -q -m slow

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.installed: pyproject.toml constraints.txt
	python3 -m venv $(VENV)
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

$(VENV)/.developing: $(VENV)/.installed
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	touch $@
