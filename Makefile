# mattn/go-sqlite3 has FTS5 only under this tag. Builds without it use modernc.org/sqlite.
TAGS := -tags sqlite_fts5
# SQLite then plans a cached statement once, and takes no lock to count its memory. That saves a night about a tenth of its CPU time.
export CGO_CFLAGS := -O2 -g -DSQLITE_ENABLE_QPSG -DSQLITE_DEFAULT_MEMSTATUS=0
# The cache holds absolute paths, so one that checkouts share reports files of another.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/bin/lint-cache
PREFIX ?= /usr/local
# For source that is not in git, run `make VERSION=1.2.3`.
VERSION = $(shell scripts/version.sh)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# `make bench BENCH=Night/1x20000 TAGS=` times one shape in the build without the tag.
BENCH ?= .
RUNS ?= 3

.PHONY: build install release test test-race test-install test-mcp test-ollama test-openclaw soak lint bench clean

build:
	go build $(TAGS) -trimpath -ldflags "-X main.givenVersion=$(VERSION)" -o bin/lcmd ./cmd/lcmd

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/lcmd "$(DESTDIR)$(PREFIX)/bin/lcmd"

release:
	VERSION="$(VERSION)" scripts/release.sh dist $(PLATFORMS)

test:
	go test ./...

test-race:
	go test $(TAGS) -race -timeout 30m ./...

test-install:
	scripts/test-install.sh

test-mcp:
	scripts/with-mcp-client.sh go test $(TAGS) -count 1 -v -run TypeScriptClient ./cmd/lcmd

test-ollama:
	scripts/with-ollama.sh go test $(TAGS) -count 1 -timeout 30m -v -run RealOllama ./cmd/lcmd

test-openclaw:
	scripts/with-openclaw.sh go test $(TAGS) -count 1 -timeout 30m -v -run RealOpenClaw ./internal/host/openclaw ./cmd/lcmd

soak:
	go test $(TAGS) -count 1 -timeout 2h -v -run Soak ./cmd/lcmd -soak.nights 60 -soak.seeds 1,2,3,4

lint:
	go build ./...
	go vet ./...
	go vet $(TAGS) ./...
	golangci-lint run
	golangci-lint run --build-tags sqlite_fts5 ./internal/sqlite
	go mod tidy -diff

bench:
	go test $(TAGS) -run '^$$' -bench '$(BENCH)' -benchtime $(RUNS)x -timeout 3h -p 1 ./internal/bench ./cmd/lcmd

clean:
	rm -rf bin dist
