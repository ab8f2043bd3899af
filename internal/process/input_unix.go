//go:build unix

package process

import "os"

// unlinkedFile returns a private file that has no name, so that a crash leaves nothing in it behind.
func unlinkedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "signoff-arguments-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
