package process

import (
	"os"
	"path"
	"runtime"
	"strings"
)

// The base environment is what most programs need in order to work at all. It says where
// things are on this machine, and holds no credential.
var (
	baseNames = strings.Fields(`PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_* TZ TMPDIR TERM
		XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CONFIG_DIRS XDG_DATA_DIRS XDG_RUNTIME_DIR
		SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO AWS_CA_BUNDLE`)
	proxyNames   = strings.Fields(`HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy`)
	windowsNames = strings.Fields(`SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP OS PSMODULEPATH
		USERNAME USERDOMAIN USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA ALLUSERSPROFILE COMPUTERNAME
		PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 COMMONPROGRAMFILES COMMONPROGRAMFILES(X86)
		NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE`)
)

func isBase(name, value string) bool {
	if Matches(name, proxyNames...) {
		hasLogin := strings.Contains(value, "@")
		return !hasLogin
	}
	return Matches(name, baseNames...) || runtime.GOOS == "windows" && Matches(name, windowsNames...)
}

// Matches reports whether a variable's name matches one of the names or globs.
func Matches(name string, patterns ...string) bool {
	for _, pattern := range patterns {
		// A malformed glob matches nothing.
		matched, _ := path.Match(canonical(pattern), canonical(name))
		if matched {
			return true
		}
	}
	return false
}

// canonical returns the one spelling of a variable's name. Windows ignores case in them.
func canonical(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// variables returns KEY=value entries by name. Of two with the same name, the later counts.
func variables(entries []string) map[string]string {
	all := map[string]string{}
	for _, entry := range entries {
		name, value, ok := strings.Cut(entry, "=")
		if ok && name != "" {
			all[canonical(name)] = value
		}
	}
	return all
}

// ambient returns signoff's own environment.
func ambient() map[string]string { return variables(os.Environ()) }
