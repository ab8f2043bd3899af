// Package manual holds the tests that keep the README and the docs true: each snippet is
// compiled or run, and each link leads somewhere. A block marked "text" only shows output.
package manual
