// Package formats holds, as tests, the promise that what a release stored opens in every
// later one. Each folder of testdata was written by one version, and is never changed.
//
// After a change to a stored format, add a folder:
//
//	go test ./internal/test/formats -run TestWrite -write NAME
package formats
