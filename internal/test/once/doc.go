// Package once holds only tests: those of the promise that a call runs once
// through crashes, races, failing stores and workers. Command torture is their
// long form.
package once
