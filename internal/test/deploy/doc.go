// Package deploy holds the tests of the systemd unit and the container file. They run what each
// would run, under a folder that stands in for /, but start neither systemd nor a container.
//
// It is a module of its own, so that signoff does not depend on BuildKit.
package deploy
