// Package formats holds, as tests, the promise that what a release stored opens in every
// later one. Each folder of testdata was written by one version, and is never changed once that
// is released.
//
// After a change to a stored format, write the fixtures of the next release again. That takes
// PostgreSQL:
//
//	go generate ./internal/test/formats
//
// If their folder has been released meanwhile, it refuses; name a new one below.
package formats

//go:generate go test -count=1 -run ^TestWrite$ . -write v2
