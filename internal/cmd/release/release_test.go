package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheNoticesCoverGoSignoffAndWhatIsLinked(t *testing.T) {
	for _, target := range []string{"linux/amd64", "windows/arm64"} {
		text, err := notices(target)
		if err != nil {
			t.Fatal(err)
		}
		for want, present := range map[string]bool{
			"==== Go: LICENSE": true, "==== github.com/signoff-go/signoff: LICENSE": true, "==== modernc.org/sqlite@v": true,
			"Mozilla Public License": true, ": NOTICE": true, "==== github.com/chromedp": false,
			"==== github.com/inconshreveable/mousetrap": strings.HasPrefix(target, "windows"),
		} {
			if bytes.Contains(text, []byte(want)) != present {
				t.Errorf("%s: %q is present: %t", target, want, !present)
			}
		}
	}
}

func TestAModuleWithNoLicenceStopsTheRelease(t *testing.T) {
	root := t.TempDir()
	if _, err := (module{root, map[string]bool{root: true}}).notices("bare"); err == nil {
		t.Error("it passed")
	}
}

func TestAnArchiveGetsTheSchemaAndTheFilesForDeploying(t *testing.T) {
	folder := t.TempDir()
	if err := addFromCheckout(folder); err != nil {
		t.Fatal(err)
	}
	if err := fstest.TestFS(os.DirFS(folder), "signoff.schema.json", "deploy/Containerfile", "deploy/signoff.service"); err != nil {
		t.Error(err)
	}
}

func TestThePackedProgramStaysExecutable(t *testing.T) {
	archive, err := packTar(fstest.MapFS{"signoff": {Data: []byte("x"), Mode: 0o755}})
	if err != nil {
		t.Fatal(err)
	}
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		t.Fatal(err)
	}
	if header, err := tar.NewReader(plain).Next(); err != nil || header.Mode != 0o755 {
		t.Errorf("got %+v, %v", header, err)
	}
}
