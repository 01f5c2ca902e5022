# Each target does its own set-up, into .venv.
# It needs Python 3.11 or later; `lint`, `e2e` and `vscode` also Node 20.
PYTHON ?= python3
CODE ?= code
SECONDS_TO_FUZZ ?= 300
# The tests start Python hundreds of times, and would compile everything each time.
unexport PYTHONDONTWRITEBYTECODE
BIN := .venv/bin
READY := .venv/.ready
CLIENT := client-vscode
CLIENT_READY := $(CLIENT)/node_modules/.package-lock.json

.PHONY: demo test lint lint-server lint-client e2e vsix vscode docs constraints bench soak fuzz

demo: $(READY)
	$(BIN)/techlead implement examples/shop.py::order_total

test: $(READY)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: lint-server lint-client

lint-server: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-client: $(CLIENT_READY)
	cd $(CLIENT) && npm run lint && npm run typecheck

e2e: $(READY) vsix
	sh tests/e2e/setup.sh
	$(BIN)/pytest -q -n 2 --dist loadgroup --timeout 300 -m e2e tests/e2e

# Hours with the embedded model. It goes on from where it stopped; delete build/bench to start over.
bench: $(READY)
	test -f build/bench/speed.json || $(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.answers
	$(BIN)/python -m benchmarks.losses tuning
	$(BIN)/python -m benchmarks.losses held-out
	$(BIN)/python -m benchmarks.regressions run held-out --jobs 2
	$(BIN)/python -m benchmarks.regressions fixes held-out --jobs 2
	$(BIN)/python -m benchmarks.regressions locate held-out
	$(BIN)/python -m benchmarks.regressions speed held-out
	$(BIN)/python -m benchmarks.applications held-out
	$(BIN)/python -m benchmarks.small_bugs run held-out
	$(BIN)/python -m benchmarks.small_bugs run held-out --release 3c7b14c
	test -f build/bench/wait.json || $(BIN)/python -m benchmarks.wait || echo "The wait was not measured."
	$(BIN)/python -m benchmarks.page

soak: $(READY)
	$(BIN)/python -m tests.hard_day.soak 1000

fuzz: $(READY)
	$(BIN)/uv pip install --quiet --python $(BIN)/python atheris
	mkdir -p build/fuzz/corpus
	$(BIN)/python -m tests.hard_day.fuzz build/fuzz/corpus -artifact_prefix=build/fuzz/ \
		-max_len=120 -timeout=5 -max_total_time=$(SECONDS_TO_FUZZ)

vsix: $(CLIENT_READY) | $(BIN)/uv
	rm -rf $(CLIENT)/dist
	$(BIN)/uv build --quiet --wheel --python $(BIN)/python --out-dir $(CLIENT)/dist/server
	cd $(CLIENT) && npm run package

vscode: vsix
	$(CODE) --install-extension $(CLIENT)/techlead.vsix --force

docs: $(READY)
	$(BIN)/python -m tests.support.reference

constraints: $(READY)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header \
		--no-annotate --output-file constraints.txt pyproject.toml

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Tech Lead needs Python 3.11 or later: name one, as in `make PYTHON=python3.12 test`.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

$(READY): pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--constraint constraints.txt -e '.[dev]'
	touch $@

$(CLIENT_READY): $(CLIENT)/package-lock.json
	cd $(CLIENT) && npm ci --no-audit --no-fund
