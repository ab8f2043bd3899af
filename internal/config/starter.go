package config

import _ "embed" // for Starter

// Starter is the commented file that `signoff init` writes. It runs as it is,
// with no key and no other file.
//
//go:embed starter.yaml
var Starter string
