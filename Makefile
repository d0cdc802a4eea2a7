# VENV=path uses an environment of your own.
VENV ?= .venv
PYTHON ?= python3
BIN := $(VENV)/bin
MUNTIN_DATA ?= ../shared/data
FACADES := $(MUNTIN_DATA)/facade/cmp/train $(MUNTIN_DATA)/facade/street/train
TRAIN_FACADES := $(BIN)/muntin train $(FACADES) --roofs labels/roofs.json
AERIAL := $(MUNTIN_DATA)/aerial/tiles/train $(MUNTIN_DATA)/aerial/scenes/train --task footprints

.PHONY: demo test lint broker benchmarks models

demo: $(VENV)/.plain
	mkdir -p out
	$(BIN)/python examples/draw_facade.py out/house.jpg --yaw -16 --pitch -6
	$(BIN)/muntin facade out/house.jpg -o out/demo --width-m 15.6 --export dxf,schedule
	@echo "Look at out/demo/house.overlay.jpg and out/demo/house.svg"

test: $(VENV)/.dev
	$(BIN)/pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

broker: $(VENV)/.dev
	$(BIN)/python -m scripts.broker

# These two need the data folder; see docs/benchmarks.md.
benchmarks: $(VENV)/.dev
	$(BIN)/python -m benchmarks.regularize
	$(BIN)/python -m benchmarks.facade_accuracy accurate
	$(BIN)/python -m benchmarks.facade_accuracy fast
	$(BIN)/python -m benchmarks.facade_warps
	$(BIN)/python -m benchmarks.facade_saving
	$(BIN)/python -m benchmarks.facade_steps
	$(BIN)/python -m benchmarks.facade_speed
	$(BIN)/python -m benchmarks.commands

models: $(VENV)/.dev
	$(TRAIN_FACADES) -o runs/facade-decoder.muntin
	$(TRAIN_FACADES) -o runs/facade-tuned.muntin --from runs/facade-decoder.muntin \
		--tune-backbone --steps 3750 --rate 6e-4 --batch 4 --crop 336 --checks 10
	$(TRAIN_FACADES) -o runs/facade-further.muntin --from runs/facade-tuned.muntin --seed 1 \
		--tune-backbone --steps 5600 --rate 8e-4 --batch 4 --crop 336 --checks 8
	$(TRAIN_FACADES) -o runs/facade-fast.muntin --network mobile \
		--teacher runs/facade-tuned.muntin --size 512 --crop 256 --steps 30000
	$(BIN)/python -m scripts.pair_models runs/facade-tuned.muntin runs/facade-further.muntin \
		runs/facade-fast.muntin runs/facade-accurate.muntin $(FACADES)
	$(BIN)/muntin train $(AERIAL) -o runs/footprints-decoder.muntin --steps 2000
	$(BIN)/muntin train $(AERIAL) -o runs/footprints-accurate.muntin \
		--from runs/footprints-decoder.muntin --tune-backbone --steps 3200 --rate 7e-4 --checks 10
	$(BIN)/muntin train $(AERIAL) -o runs/footprints-fast.muntin --network mobile --steps 4000

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.plain: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	touch $@
