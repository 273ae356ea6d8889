# `make check` needs only Python 3.11+ and Git. `make integration` and `make bench` also need micromamba and npm,
# and `make windows` micromamba, Wine and binutils.

PYTHON ?= python3
PREFIX ?= $(HOME)/.local
INSTALL_DIR ?= $(PREFIX)/bin
EXTRAS ?= mcp
MICROMAMBA ?= micromamba
PYTEST_ARGS ?=
BENCH_ARGS ?=
EVAL_ARGS ?=

VENV := .venv
LOCK := requirements.lock
PIP := -m pip --quiet --disable-pip-version-check
CONDA := $(MICROMAMBA) create --yes --quiet --override-channels --channel conda-forge --prefix

.PHONY: check lint test integration windows bench eval build install uninstall docs screenshot lock clean
.DELETE_ON_ERROR:

check: lint
	@$(MAKE) --no-print-directory test

lint: $(VENV)/.ready
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --strict recall
	$(VENV)/bin/mypy --strict --platform win32 --cache-dir .mypy_cache/win32 recall

test: $(VENV)/.ready
	scripts/isolated.sh $(VENV)/bin pytest -q -n auto $(PYTEST_ARGS)

integration: $(VENV)/.ready .tools/programs/.ready .tools/oldest/.ready .tools/newest/.ready
	scripts/install-harnesses.sh .tools/harnesses
	scripts/isolated.sh --online $(VENV)/bin:.tools/programs/bin pytest -q -m integration $(PYTEST_ARGS)
	@$(MAKE) --no-print-directory test VENV=.tools/oldest-venv PYTHON=.tools/oldest/bin/python PYTEST_ARGS=
	@$(MAKE) --no-print-directory test VENV=.tools/newest-venv PYTHON=.tools/newest/bin/python PYTEST_ARGS=

windows: .tools/windows/.ready
	scripts/wine.sh -u -m pytest -q -n auto -rfEs $(PYTEST_ARGS)

bench: $(VENV)/.ready .tools/fast-resume/.ready .tools/ripgrep/.ready
	scripts/isolated.sh --online $(VENV)/bin:.tools/fast-resume/bin:.tools/ripgrep/bin \
		python -m benchmarks.run $(BENCH_ARGS)

# Not isolated: the agent needs its login, and the runner gives recall a home of its own. No shell reads AGENT.
eval: export EVAL_AGENT = $(value AGENT)
eval: $(VENV)/.ready
	$(VENV)/bin/python -m evaluation.run --agent "$$EVAL_AGENT" $(EVAL_ARGS)

build:
	$(PYTHON) scripts/build.py

install:
	$(PYTHON) scripts/install.py install --prefix "$(PREFIX)" --bin "$(INSTALL_DIR)" --extras "$(EXTRAS)"

uninstall:
	$(PYTHON) scripts/install.py uninstall --prefix "$(PREFIX)" --bin "$(INSTALL_DIR)"

docs: $(VENV)/.ready
	scripts/isolated.sh $(VENV)/bin python -m scripts.reference docs/reference.md

screenshot: $(VENV)/.ready
	scripts/isolated.sh $(VENV)/bin python -m scripts.screenshot docs/browse.svg

# Keeps the pins that still fit. `make lock LOCK_ARGS=--upgrade` moves them all.
lock: .tools/uv/.ready
	.tools/uv/bin/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev --group backend --group package --output-file $(LOCK) $(LOCK_ARGS)

clean:
	rm -rf .venv .tools build dist

$(VENV)/.ready: $(LOCK) pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python $(PIP) install --no-deps --requirement $(LOCK)
	$(@D)/bin/python $(PIP) install --no-deps --no-build-isolation --editable .
	$(@D)/bin/python -m pip check
	@touch $@

# uv, unlike pip, can judge the lock file's markers for another system. pip, under Wine, then makes recall.exe.
# conda-forge's own pip lands in `lib`, which Wine cannot tell from `Lib`.
.tools/windows/.ready: $(LOCK) pyproject.toml | .tools/uv/.ready
	rm -rf $(@D)
	MAMBA_ROOT_PREFIX="$(CURDIR)/.tools/cache/mamba" $(CONDA) "$(CURDIR)/$(@D)/python" --platform win-64 python=3.11
	rm -rf $(@D)/python/lib
	.tools/uv/bin/uv pip install --quiet --python .tools/uv --python-platform windows --python-version 3.11 \
		--only-binary :all: --no-deps --target $(@D)/python/Lib/site-packages --requirement $(LOCK) pip
	ld -m i386pep --shared --entry 0 --output $(@D)/python/bcryptprimitives.dll scripts/bcryptprimitives.def
	scripts/wine.sh -c 'import os; os.system("winecfg -v win10")'
	scripts/wine.sh $(PIP) install --no-index --no-deps --no-build-isolation --no-warn-script-location --editable .
	@touch $@

.tools/uv/.ready: PACKAGES = uv
.tools/fast-resume/.ready: PACKAGES = fast-resume==2.14.0
.tools/uv/.ready .tools/fast-resume/.ready:
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python $(PIP) install $(PACKAGES)
	@touch $@

.tools/programs/.ready: PACKAGES = 'ollama=*=cpu*' syncthing actionlint powershell
.tools/ripgrep/.ready: PACKAGES = ripgrep
.tools/oldest/.ready: PACKAGES = python=3.11 sqlite=3.37
.tools/newest/.ready: PACKAGES = python=3.14 'libsqlite>=3.54'
.tools/programs/.ready .tools/ripgrep/.ready .tools/oldest/.ready .tools/newest/.ready:
	rm -rf $(@D)
	MAMBA_ROOT_PREFIX="$(CURDIR)/.tools/cache/mamba" $(CONDA) "$(CURDIR)/$(@D)" $(PACKAGES)
	@touch $@
