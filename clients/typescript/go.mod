// There is no Go here. This file keeps `go test ./...` out of node_modules, where there is some.
module github.com/signoff-go/signoff/clients/typescript
