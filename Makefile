# Needs Python 3.15 and nothing else: each target first installs what it lacks, from requirements/.
PYTHON ?= python3
PYTHON_VERSION := $(shell cat .python-version)
SUPPORTED_PLATFORMS = x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin

.PHONY: run demo test lint bench lock wheels

run: .venv/run.installed | .env
	.venv/bin/fundpick serve $(ARGS)

demo: .venv/run.installed
	.venv/bin/fundpick demo $(ARGS)

test: .venv/dev.installed
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/dev.installed node_modules/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	node_modules/.bin/biome ci --error-on-warnings

# The scripts' linter, and axe-core for the accessibility test, which skips without it. Only `make lint` needs npm.
node_modules/installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts \
		|| { echo "Could not install the scripts' linter. It needs Node.js 26 and npm." >&2; exit 1; }
	@touch $@

# The peers it measures bring much that the service must not come to depend on, and hold numpy back.
# skfolio imports two packages that have no wheel for this Python, so they are compiled, which takes about a minute.
.venv-bench/bench.installed: WHEELS_ONLY += --no-binary cvxpy-base --no-binary qdldl
bench: .venv-bench/bench.installed
	.venv-bench/bin/python -m benchmarks $(ARGS)

# Keeps every pin that pyproject.toml still allows. ARGS=--upgrade moves them all.
LOCK = .venv/bin/uv pip compile pyproject.toml --quiet --universal --python-version $(PYTHON_VERSION) --no-header --no-annotate $(ARGS)
lock: | .venv/bin/uv
	$(LOCK) -o requirements/run.txt
	$(LOCK) -o requirements/dev.txt --extra dev -c requirements/run.txt
	$(LOCK) -o requirements/bench.txt --extra bench

# Fails unless every pin of the service has a wheel for each supported platform. It installs nothing.
wheels: | .venv/bin/uv
	@for platform in $(SUPPORTED_PLATFORMS); do \
		echo "Python $(PYTHON_VERSION) on $$platform"; \
		MACOSX_DEPLOYMENT_TARGET=15.0 .venv/bin/uv pip compile requirements/run.txt --quiet --only-binary :all: \
			--python .venv --python-platform $$platform >/dev/null || exit 1; \
	done

# In a file, not exported here, so that commands typed in this folder use the same models as `make run`.
.env:
	umask 077 && cp .env.example .env

.venv/bin/uv .venv-bench/bin/uv: %/bin/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Needs Python 3.15. Try: make PYTHON=python3.15")'
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --disable-pip-version-check uv

# uv is much faster, but only pip reads pip's own mirror and certificate settings.
# Only wheels are installed, since compiling numpy or scipy takes many minutes and shows no sign of life.
WHEELS_ONLY = --only-binary :all:
# A lock is complete, so nothing is resolved again. pip could not: it does not know pyproject.toml's overrides.
define install
	@echo "Installing $< into $(@D)"
	@$(@D)/bin/python -c 'import sys; sys.exit(sys.version_info < (3, 15) and "$(@D) has an older Python. Delete it.")'
	@$(@D)/bin/uv pip install --quiet --compile-bytecode --python $(@D) --no-deps $(WHEELS_ONLY) -r $< -e . \
		|| $(@D)/bin/python -m pip install --no-deps $(WHEELS_ONLY) -r $< -e . \
		|| { echo "Could not install. If a wheel is missing, add WHEELS_ONLY= to the command to compile it." >&2; exit 1; }
	@touch $@
endef

.venv/%.installed: requirements/%.txt pyproject.toml | .venv/bin/uv
	$(install)

.venv-bench/%.installed: requirements/%.txt pyproject.toml | .venv-bench/bin/uv
	$(install)
