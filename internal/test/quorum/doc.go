// Package quorum tests that no mix of groups, delegations, agents' owners and doors meets a quorum
// with fewer people than it asks for. The command line runs in the test's own process, and reads its
// environment, so the tests are not parallel.
package quorum
