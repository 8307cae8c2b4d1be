# Needs Python 3.11 or newer and nothing else: each target first installs what it lacks, from requirements/.
PYTHON ?= python3

.PHONY: run demo test lint bench lock

run: .venv/run.installed | .env
	.venv/bin/fundpick serve $(ARGS)

demo: .venv/run.installed
	.venv/bin/fundpick demo $(ARGS)

test: .venv/dev.installed
	.venv/bin/pytest $(ARGS)

lint: .venv/dev.installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

# The peers it measures bring much that the service must not come to depend on.
bench: .venv-bench/bench.installed
	.venv-bench/bin/python -m benchmarks $(ARGS)

# Keeps every pin that pyproject.toml still allows. ARGS=--upgrade moves them all.
LOCK = .venv/bin/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate $(ARGS)
lock: | .venv/bin/uv
	$(LOCK) -o requirements/run.txt
	$(LOCK) -o requirements/dev.txt --extra dev -c requirements/run.txt
	$(LOCK) -o requirements/bench.txt --extra bench -c requirements/run.txt

# In a file, not exported here, so that commands typed in this folder use the same models as `make run`.
.env:
	umask 077 && cp .env.example .env

.venv/bin/uv .venv-bench/bin/uv: %/bin/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11+. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --disable-pip-version-check uv

# uv is much faster, but only pip reads pip's own mirror and certificate settings.
define install
	$(@D)/bin/uv pip install --quiet --compile-bytecode --python $(@D) -r $< -e . \
		|| $(@D)/bin/python -m pip install -r $< -e .
	@touch $@
endef

.venv/%.installed: requirements/%.txt pyproject.toml | .venv/bin/uv
	$(install)

.venv-bench/%.installed: requirements/%.txt pyproject.toml | .venv-bench/bin/uv
	$(install)
