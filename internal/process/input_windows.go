package process

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// anonymousFile returns a file that is deleted when its last handle closes.
func anonymousFile() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "signoff-arguments-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
