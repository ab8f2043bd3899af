// Package sdks tests the model adapters against the vendors' official SDKs: that
// both send the same request, that the SDKs' types know all of our request bodies,
// and that both read a response alike.
//
// It is a module of its own, so that no program that imports signoff has to fetch
// or build the SDKs. The tests need no key, and reach only servers that they start.
package sdks
