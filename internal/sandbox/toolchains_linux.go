package sandbox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/lazy"
)

// installations are where toolchains keep programs and downloaded packages, apart from the
// credentials that some keep beside those.
var installations = []struct {
	// variable may name the folder, which is otherwise at this place in the home folder.
	variable, folder string
	// parts are what is shown of it.
	parts string
}{
	{"GOPATH", "go", "pkg/mod pkg/sumdb"},
	{"GOMODCACHE", "go/pkg/mod", "."},
	{"CARGO_HOME", ".cargo", "bin registry git"},
	{"RUSTUP_HOME", ".rustup", "toolchains update-hashes settings.toml"},
	{"PYENV_ROOT", ".pyenv", "bin libexec plugins pyenv.d shims version versions"},
	{"RBENV_ROOT", ".rbenv", "bin libexec plugins rbenv.d shims version versions"},
	{"UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "."},
	{"VOLTA_HOME", ".volta", "bin tools"},
	{"ASDF_DATA_DIR", ".asdf", "bin installs lib plugins shims ../.tool-versions"},
	{"MISE_DATA_DIR", ".local/share/mise", "installs shims"},
	{"COREPACK_HOME", ".cache/node/corepack", "."},
}

var (
	programFolders = []string{"bin", "sbin", "shims", ".bin"}
	// besidePrograms is what a folder of programs needs from the one above it. "share" is not among
	// them, since ~/.local/share holds logins.
	besidePrograms = []string{"lib", "lib64", "libexec", "include", "pyvenv.cfg"}
)

func (l *layout) getenv(name, otherwise string) string { return cmp.Or(l.env[name], otherwise) }

// showToolchains makes the programs on the PATH work. Their files and the host's caches are read-only.
func (l *layout) showToolchains() {
	home := l.getenv("HOME", "/")
	l.passGoSettings(home)
	for _, i := range installations {
		for _, dir := range filepath.SplitList(l.getenv(i.variable, i.folder)) {
			for part := range strings.FieldsSeq(i.parts) {
				l.show(filepath.Join(Absolute(home, dir), part))
			}
		}
	}
	for _, dir := range filepath.SplitList(l.env["PATH"]) {
		l.showPrograms(dir)
	}
	l.mountCache()
}

// showPrograms shows the programs in a folder of the PATH.
func (l *layout) showPrograms(dir string) {
	r := follow(dir)
	if r.info == nil || l.writableLink(r) != "" || l.isProject(r.end) || r.end == "/usr/bin" || r.end == "/usr/sbin" {
		return
	}
	l.showLinks(r)
	l.showInstallation(r.end)
	entries, _ := os.ReadDir(r.end)
	for _, entry := range entries {
		path := filepath.Join(r.end, entry.Name())
		if entry.Type().IsRegular() && l.mountAt(path).showsHost() {
			continue
		}
		program := follow(path)
		isProgram := program.info != nil && program.info.Mode().IsRegular() && program.info.Mode()&0o111 != 0
		if isProgram && l.writableLink(program) == "" {
			l.showInstallation(filepath.Dir(program.end))
			l.show(path)
		}
	}
}

// isProject reports whether a path is in a writable folder, even in a part that is protected now.
func (l *layout) isProject(path string) bool {
	for top, m := range l.mounts {
		if m.kind == writable && within(path, top) {
			return true
		}
	}
	return false
}

// showInstallation shows a folder such as bin, and what belongs with it. Any other folder may hold
// more than programs.
func (l *layout) showInstallation(dir string) {
	if !slices.Contains(programFolders, filepath.Base(dir)) {
		return
	}
	l.show(dir)
	prefix := filepath.Dir(dir)
	isGo := follow(filepath.Join(prefix, "pkg", "tool")).info != nil
	switch {
	case l.holdsHome(prefix):
	case isGo, filepath.Base(prefix) == "node_modules":
		l.show(prefix)
	default:
		for _, name := range besidePrograms {
			l.show(filepath.Join(prefix, name))
		}
	}
}

// goSetting matches the lines of "go env -w" that builds depend on. GOPROXY may hold a password.
var goSetting = lazy.Regexp(`(?m)^(GOPATH|GOMODCACHE|GOFLAGS|GOTOOLCHAIN|GOEXPERIMENT|GOPRIVATE|GONOSUMDB|GOSUMDB|CC|CXX|CGO_\w+)=(.*)$`)

func (l *layout) passGoSettings(home string) {
	file := filepath.Join(Absolute(home, l.getenv("XDG_CONFIG_HOME", ".config")), "go", "env")
	for _, match := range goSetting().FindAllStringSubmatch(l.readOutside(file), -1) {
		l.env[match[1]] = l.getenv(match[1], match[2])
	}
	// Go would take the placeholder for a repository, and fail to read its status.
	if _, held := l.placeholders[filepath.Join(l.root, ".git")]; held {
		l.env["GOFLAGS"] = strings.TrimSpace(l.env["GOFLAGS"] + " -buildvcs=false")
	}
}

const cacheFolder = ownFolder + "/cache"

// cacheLife is how long a root's cache is kept after its last command.
const cacheLife = 30 * 24 * time.Hour

// mountCache gives the root a cache that nothing outside its sandbox uses. Where none can be
// kept, it lasts for one command.
func (l *layout) mountCache() {
	l.env["XDG_CACHE_HOME"], l.env["GOCACHE"], l.env["npm_config_cache"] = cacheFolder, cacheFolder+"/go-build", cacheFolder+"/npm"
	l.mounts[cacheFolder] = mount{kind: temporary}

	base, err := os.UserCacheDir()
	all := filepath.Join(base, "signoff", "sandbox")
	if r := follow(all); err != nil || l.isWritable(r.end) || l.writableLink(r) != "" {
		return
	}
	dir := filepath.Join(all, fmt.Sprintf("%.8x", sha256.Sum256([]byte(l.root))))
	if os.MkdirAll(dir, 0o700) != nil || os.Chtimes(dir, time.Time{}, time.Now()) != nil {
		return
	}
	l.mounts[cacheFolder] = mount{cache, follow(dir).end}
	others, _ := os.ReadDir(all)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.RemoveAll(filepath.Join(all, other.Name())) // it is tried again with the next command
		}
	}
}
