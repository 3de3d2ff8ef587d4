PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test docs kernels clean
.DELETE_ON_ERROR:

demo: .venv/installed
	$(BIN)/cluseq cluster sample_data/proteins.fasta --labels sample_data/proteins.labels.tsv \
		--summary - --output .venv/demo.tsv

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2

docs: .venv/installed
	$(BIN)/python docs/generate.py

kernels: .venv/installed
	$(BIN)/python tests/kernel_lists.py

clean:
	rm -rf .venv .hypothesis .mypy_cache .pytest_cache .ruff_cache dist

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("cluseq needs Python 3.11 or later; name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# A release that has no wheel for this machine gives way to an older one that has, so no compiler is needed.
.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --prefer-binary --editable .
	touch $@

.venv/installed-test: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --prefer-binary --editable ".[test]"
	touch $@ .venv/installed
