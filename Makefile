PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test test-gpu test-slurm lint code-versions bench bench-stages

demo: $(READY)
	$(BIN)/snakemake --cores $(CORES)

test: $(READY)
	$(BIN)/pytest --numprocesses $(CORES)

test-gpu: $(READY)
	$(BIN)/pytest tests/test_gpu.py

test-slurm: $(READY)
	tests/with-slurm.sh $(BIN)/pytest -m slurm

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

code-versions: $(READY)
	$(BIN)/python -m curriculum_debias.jobs.code_versions

bench: $(READY)
	$(BIN)/python benchmarks/training.py $(ARGS)

bench-stages: $(READY)
	PYTHONPATH=tests $(BIN)/python benchmarks/stages.py
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/other_papers.py

$(READY): envs/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
