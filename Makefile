# Each target does its own set-up; scripts/with-setup says what that is.
# `make build ROCKSDB=source` compiles RocksDB in, for a binary that can be copied elsewhere.

export ROCKSDB

CARGO := scripts/with-setup cargo
# One profile and one set of features everywhere, so that wasmtime is compiled once.
SCOPE := --locked --workspace

.PHONY: build demo test bench

build:
	$(CARGO) build --release $(SCOPE)

demo: build
	@"$${CARGO_TARGET_DIR:-target}/release/memo-demo"

test:
	$(CARGO) test --release $(SCOPE) --no-fail-fast

bench:
	$(CARGO) bench $(SCOPE) --bench benchmarks
