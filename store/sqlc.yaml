version: "2"
sql:
  - engine: postgresql # the same SQL runs on SQLite; see dialect.go
    schema: migrations
    queries: queries
    gen:
      go:
        package: db
        out: ../internal/db
        omit_unused_structs: true
