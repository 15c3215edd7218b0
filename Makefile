# Any Python 3.11 or newer. It is looked up outside the checkout, where pyenv would obey .python-version.
PYTHON ?= "$(shell cd / && python3 -c 'import sys; print(sys.executable)')"
REPOSITORY ?= model_repository
RUN_TASK = @$(PYTHON) -m scripts.tasks

.PHONY: help install demo test lint gpu-check triton

help:
	@echo "make demo       Train a style on 100 characters, serve it and complete a font in out/ (STEPS=N to shorten)"
	@echo "make test       Run the tests (TESTS='tests/core -k name' to choose)"
	@echo "make lint       Check style, types, imports, the proto and its stubs"
	@echo "make gpu-check  Train and serve on an NVIDIA GPU, compare the glyphs with the CPU's, and print the rates"
	@echo "make triton     Run a real Triton server on 127.0.0.1:8001 (REPOSITORY=DIR for other styles)"
	@echo "make install    Put Glyphfill, its extras and the development tools in .venv"

install lint gpu-check:
	$(RUN_TASK) $@

demo:
	$(RUN_TASK) demo $(if $(STEPS),--steps $(STEPS))

test:
	$(RUN_TASK) test $(TESTS)

triton:
	$(PYTHON) -m deploy.triton "$(REPOSITORY)"
