version: "2"
run:
  timeout: 10m
  build-tags: [released]
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nilerr
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        domain:
          files: ["**/resume/*.go", "**/internal/agentname/*.go", "**/internal/markdown/nesting/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/reprise-bot/reprise/internal/agentname
            - github.com/reprise-bot/reprise/internal/markdown/nesting
          deny:
            - pkg: github.com/reprise-bot/reprise
              desc: resume imports only those of our packages that keep these same rules
            - pkg: github.com/google/go-github
              desc: resume knows no SDK types
            - pkg: net/http
              desc: resume does no I/O
            - pkg: database/sql
              desc: resume does no I/O
            - pkg: os
              desc: resume does no I/O
        callers:
          files: ["**/internal/api/wire/*.go", "**/internal/client/*.go", "**/internal/laptop/*.go", "!$test"]
          deny:
            - pkg: github.com/reprise-bot/reprise/internal/api$
              desc: the API's types are in internal/api/wire
            - pkg: github.com/reprise-bot/reprise/internal/engine
              desc: the API's callers know nothing of its server
            - pkg: github.com/reprise-bot/reprise/store
              desc: the API's callers know nothing of its server
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
