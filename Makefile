PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
# pip compiles a wheel's modules, but not those of an editable install.
COMPILE := $(BIN)/python -m compileall -q annotator assessment xai_core
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile
SLOW := tests/browser tests/test_tutorials.py \
	$(addprefix tests/annotator/,test_durability.py api/test_notebook.py erasure/test_bytes.py \
		annotation/test_learning.py api/test_processes.py jobs/test_workers.py \
		maintenance/test_killed_commands.py rating/test_forecasts.py rating/test_sizing.py \
		studies/test_any_order.py web/test_every_form_twice.py)

.PHONY: demo test test-slow test-postgres lint lint-js bench translations chromium

demo: .venv/installed
	$(BIN)/blindmark demo $(ARGS)

test: lint
	$(PYTEST) $(addprefix --ignore=,$(SLOW)) $(ARGS)

test-slow: .venv/installed-dev chromium
	$(PYTEST) $(SLOW) $(ARGS)

# The application's tests that use a database, again on a throwaway PostgreSQL server.
test-postgres: .venv/installed-dev chromium
	OMP_NUM_THREADS=1 .ci/postgres $(BIN)/pytest --numprocesses 2 --dist loadfile --postgres \
		tests/annotator tests/browser/test_outages.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

lint-js:
	npm ci --silent
	npx biome ci --error-on-warnings
	npx tsc --project .

bench: .venv/installed-dev chromium
	for name in agreement large large_studies importing drafts editor web interfaces segmentation classification arrays kie; do \
		echo "== $$name"; $(BIN)/python -m benchmarks.$$name $(ARGS) || exit; \
	done

translations: .venv/installed-dev
	$(BIN)/pybabel -q extract --mapping-file pyproject.toml --no-location --omit-header --sort-output \
		--output-file .venv/messages.pot .
	$(BIN)/pybabel -q update --input-file .venv/messages.pot --output-dir annotator/translations \
		--ignore-obsolete --no-fuzzy-matching --ignore-pot-creation-date --no-wrap
	$(BIN)/pybabel -q compile --directory annotator/translations

# The system's Chromium; else Debian's, where we may install it; else Playwright's own.
chromium: .venv/installed-dev
	@$(BIN)/python -c 'from benchmarks.live import installed_chromium as c; raise SystemExit(not c())' \
	|| { [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release \
		&& apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
	|| $(BIN)/playwright install --with-deps chromium

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	$(COMPILE)
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	$(COMPILE)
	touch .venv/installed $@
