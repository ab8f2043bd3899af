version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The gateway relays logs and sampling for the clients and servers that still use them.
      - path: internal/mcp/(gateway/|mcpclient/relay)
        text: "SA1019: .*(logging|sampling) feature is deprecated"

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
    - goimports
