version: "2"

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      locale: ""
    depguard:
      rules:
        # Imports point one way: cmd -> nightly -> the jobs -> store.
        store:
          files: ["**/store/*.go", "!$test"]
          list-mode: lax
          allow: [lcmd/internal/sqlite, lcmd/internal/tokens]
          deny: [{pkg: lcmd/, desc: "store is the lowest layer"}]
        compaction:
          files: ["**/compaction/*.go", "**/internal/message/*.go", "**/internal/summarize/*.go", "!$test"]
          list-mode: lax
          allow: [lcmd/store, lcmd/internal/model, lcmd/internal/text/tokens, lcmd/internal/secrets, lcmd/internal/message, lcmd/internal/summarize, lcmd/internal/ascii, lcmd/internal/text/lazy, lcmd/internal/text/literals, lcmd/internal/markup]
          deny:
            - {pkg: lcmd/, desc: "a job takes plain options and interfaces of its own"}
            - {pkg: database/sql, desc: "SQL belongs in store"}
            - {pkg: net/http, desc: "models are reached through internal/model/provider"}
        memoryfile:
          files: ["**/memoryfile/*.go", "!$test"]
          list-mode: lax
          allow: [lcmd/internal/text/lazy, lcmd/internal/text/markup, lcmd/internal/tokens]
          deny: [{pkg: lcmd/, desc: "memoryfile plans from bytes alone"}]
        scheduler:
          files: ["**/scheduler/*.go", "**/systemd/*.go", "!$test"]
          deny: [{pkg: lcmd/, desc: "what starts a run knows nothing of the jobs"}]
        services:
          files: ["**/internal/model/provider/*.go", "**/internal/state/*.go", "**/internal/sqlite/*.go", "**/internal/text/tokens/*.go",
            "**/internal/gitfile/*.go", "**/internal/host/openclaw/*.go", "**/internal/secrets/*.go", "**/internal/model/*.go", "!$test"]
          list-mode: lax
          allow: [lcmd/internal/ascii, lcmd/internal/text/lazy, lcmd/internal/text/literals, lcmd/internal/text/markup, lcmd/internal/model, lcmd/internal/sqlite, lcmd/internal/tokens]
          deny: [{pkg: lcmd/, desc: "a service knows nothing of the jobs"}]
        below-the-run:
          files: ["**/internal/config/*.go", "**/internal/sample/*.go", "**/internal/ingest/*.go", "**/internal/host/claudecode/*.go", "**/internal/memoryjob/*.go", "!$test"]
          deny:
            - {pkg: lcmd/internal/nightly, desc: "nightly is above this package"}
            - {pkg: lcmd/internal/display, desc: "display is above this package"}
        testkit:
          files: ["!$test"]
          deny: [{pkg: lcmd/internal/testkit, desc: "only tests may use it"}]
        ollama:
          files: ["!**/internal/model/provider/*.go"]
          deny: [{pkg: github.com/ollama/ollama, desc: "only internal/model/provider talks to Ollama"}]
        git:
          files: ["!**/internal/gitfile/*.go"]
          deny: [{pkg: github.com/go-git, desc: "only internal/gitfile touches repositories"}]
        envconfig:
          files: ["!**/internal/config/*.go"]
          deny: [{pkg: github.com/kelseyhightower/envconfig, desc: "only internal/config reads settings"}]
        drivers:
          files: ["!**/internal/sqlite/driver_*.go"]
          deny:
            - {pkg: github.com/mattn/go-sqlite3, desc: "two copies of SQLite in one process break each other's locks"}
            - {pkg: modernc.org/sqlite, desc: "two copies of SQLite in one process break each other's locks"}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [lcmd/]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
