version: "2"
run:
  timeout: 10m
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
          files: ["**/resume/*.go", "!$test"]
          deny:
            - pkg: github.com/reprise-bot/reprise
              desc: resume imports no other package of ours
            - pkg: github.com/google/go-github
              desc: resume knows no SDK types
            - pkg: net/http
              desc: resume does no I/O
            - pkg: database/sql
              desc: resume does no I/O
            - pkg: os
              desc: resume does no I/O
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
