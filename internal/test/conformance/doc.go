// Package conformance holds the tests that every model adapter must pass. They
// go through the real runner, and save and load the run at every pause.
//
// An adapter joins with one test file that appends a row to adapters.
package conformance
