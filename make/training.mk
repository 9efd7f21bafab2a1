# PyTorch is large and only training needs it, so `make test` leaves it out.

.PHONY: test-training

test-training: .venv/train-installed
	$(BIN)/pytest tests/training/with_pytorch.py

.venv/train-installed: .venv/dev-installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[train]'
	@touch $@
