package process

import (
	"io"
	"os"
)

// inputFile returns a file that holds all of data, to be a program's standard input. With
// a pipe, a program would read only a part of it if signoff died while writing.
func inputFile(data []byte) (*os.File, error) {
	file, err := anonymousFile()
	if err != nil {
		return nil, err
	}
	_, err = file.Write(data)
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
