# Each target does its own set-up; the scripts named scripts/with-* say what that is.
# `make build ROCKSDB=source` compiles RocksDB in, for a binary that can be copied elsewhere.

export ROCKSDB

CARGO := scripts/with-setup cargo
NODE := scripts/with-node
# One profile and one set of features everywhere, so that wasmtime is compiled once.
SCOPE := --locked --workspace
RELEASE := $${CARGO_TARGET_DIR:-target}/release
SITE := $${CARGO_TARGET_DIR:-target}/web-demo

.PHONY: build host dist demo test test-rust test-js bench bench-js

# The binaries, pkg/ ready for `npm pack`, and the web page as a folder for any file server.
build: host
	"$(RELEASE)/memo-js" pkg/src
	$(NODE) npm run --silent build
	$(NODE) node web-demo/build.js "$(SITE)"

# The binaries alone.
host:
	$(CARGO) build --release $(SCOPE)

# A tarball in dist/, whose binary needs only the system's own libraries.
dist:
	ROCKSDB=source CARGO_INCREMENTAL=0 $(CARGO) build --release --locked --package memo-host
	scripts/pack-release "$(RELEASE)/memo-host" dist

# The workspace's features, so that `make test` reuses this, but only two of its binaries.
demo:
	@echo "A first build takes about 10 minutes on two cores. Later ones take seconds."
	$(CARGO) build --release $(SCOPE) --bin memo-host --bin memo-demo
	@"$(RELEASE)/memo-demo"

test: test-rust test-js

test-rust:
	scripts/with-postgres $(CARGO) test --release $(SCOPE) --no-fail-fast

test-js: build
	$(NODE) --browser npm test

bench: bench-js
	scripts/with-postgres $(CARGO) bench $(SCOPE) --bench benchmarks

bench-js: build
	$(NODE) npm run --silent bench
