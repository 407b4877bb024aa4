version: "2"

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, gocyclo, lll, misspell, nilerr, nolintlint, revive, rowserrcheck,
    unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test's branches are its assertions.
      - {path: _test\.go, linters: [gocyclo]}
  settings:
    lll: {line-length: 140, tab-width: 4}
    gocyclo: {min-complexity: 15}
    gocritic:
      enabled-checks: [initClause]
    misspell:
      locale: ""
    depguard:
      # Imports point one way, through the layers of docs/architecture.md.
      rules:
        text:
          files: ["**/internal/text/**", "!$test"]
          list-mode: lax
          allow: [lcmd/internal/text/]
          deny: [{pkg: lcmd/, desc: "text is the lowest layer"}]
        services:
          files: ["**/internal/{model,secrets,state,sqlite,files,env,gitdir,gitfile,sessionkey,notify,retryafter}/**", "**/{scheduler,systemd}/*.go", "!$test"]
          list-mode: lax
          allow: [lcmd/internal/text/, lcmd/internal/files, lcmd/internal/gitdir, lcmd/internal/model$, lcmd/internal/retryafter, lcmd/internal/sqlite]
          deny: [{pkg: lcmd/, desc: "a service knows nothing of the store or the jobs"}]
        store:
          files: ["**/store/**", "!$test"]
          list-mode: lax
          allow: [lcmd/store, lcmd/internal/text/, lcmd/internal/files, lcmd/internal/sqlite]
          deny: [{pkg: lcmd/, desc: "store knows nothing of those who use it"}]
        compaction:
          files: ["**/compaction/*.go", "**/internal/{digest,ledger,message,summarize,verify}/*.go", "!$test"]
          list-mode: lax
          allow: [lcmd/store$, lcmd/store/repair, lcmd/internal/text/, lcmd/internal/model$, lcmd/internal/secrets, lcmd/internal/sessionkey,
            lcmd/internal/digest, lcmd/internal/ledger, lcmd/internal/message, lcmd/internal/summarize, lcmd/internal/verify]
          deny:
            - {pkg: lcmd/, desc: "compaction takes plain options and interfaces of its own"}
            - {pkg: database/sql, desc: "SQL belongs in store"}
            - {pkg: net/http, desc: "models are reached through internal/model"}
        memoryfile:
          files: ["**/memoryfile/*.go", "!$test"]
          list-mode: lax
          allow: [lcmd/internal/text/, lcmd/internal/files]
          deny: [{pkg: lcmd/, desc: "memoryfile plans from bytes alone"}]
        readers:
          files: ["**/internal/{brief,content,masking,search,recall,mcpserver}/*.go", "!$test"]
          deny:
            - {pkg: lcmd/store/repair, desc: "a reader cannot write"}
            - {pkg: lcmd/store/intake, desc: "a reader cannot write"}
            - {pkg: lcmd/compaction, desc: "a reader cannot write"}
        libraries:
          files: ["**/internal/{brief,chatrules,content,forget,quiet,host,ingest,install,mapper,masking,mcpserver,memoryfolder,memoryjob,payloads,recall,sample,search}/**", "!$test"]
          deny:
            - {pkg: lcmd/internal/config, desc: "a library takes its own options, which internal/options fills in"}
            - {pkg: lcmd/internal/options, desc: "a library takes its own options, which internal/options fills in"}
            - {pkg: lcmd/internal/model/provider, desc: "models are reached through internal/model"}
            - {pkg: lcmd/internal/job, desc: "the jobs are above the libraries"}
            - {pkg: lcmd/internal/nightly, desc: "the run is above the libraries"}
            - {pkg: lcmd/internal/admin, desc: "admin is above the libraries"}
        below-the-run:
          files: ["**/internal/{config,options,job}/**", "!$test"]
          deny:
            - {pkg: lcmd/internal/nightly, desc: "the run is above its jobs and settings"}
            - {pkg: lcmd/internal/admin, desc: "admin is above the run"}
            - {pkg: lcmd/internal/display, desc: "display is above the run"}
        testkit:
          files: ["!$test"]
          deny: [{pkg: lcmd/internal/testkit, desc: "only tests may use it"}]
        ollama:
          files: ["!**/internal/model/provider/*.go"]
          deny: [{pkg: github.com/ollama/ollama, desc: "only internal/model/provider talks to Ollama"}]
        git:
          files: ["!**/internal/{gitfile,gitdir}/*.go"]
          deny: [{pkg: github.com/go-git, desc: "only internal/gitfile and internal/gitdir touch repositories"}]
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
