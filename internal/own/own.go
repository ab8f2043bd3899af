// Package own remembers what belongs to signoff itself in this process, so that tools can
// be kept away from it however they were set up: its ledger, its file, its logins and its keys.
package own

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// ToolMark is the variable that is set in the environment of every process that a tool starts.
const ToolMark = "SIGNOFF_TOOL_PROCESS"

var (
	mu        sync.Mutex
	files     []string
	secrets   []string
	variables []string
	databases []string
	// shared is the last answer of Secrets, and scratch is where it builds the next.
	shared, scratch []string
)

// AddFile notes the path of a ledger or of a configuration file. It need not exist.
func AddFile(path string) {
	if absolute, err := filepath.Abs(path); err == nil {
		add(&files, absolute)
	}
}

// Files returns the absolute paths that were added, with symbolic links as they were given,
// and those of the logins. A program that uses no login must not hand them out either.
func Files() []string {
	paths := list(&files)
	if logins, err := LoginsFile(); err == nil {
		paths = append(paths, logins, logins+DraftSuffix)
	}
	return paths
}

// SideFiles are the endings of the files that SQLite keeps beside a database, and of the database.
var SideFiles = []string{"", "-wal", "-shm", "-journal"}

// FilesWithSideFiles returns the [Files] as they really lead, each with its [SideFiles].
func FilesWithSideFiles() (paths []string) {
	for _, path := range Files() {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		for _, ending := range SideFiles {
			paths = append(paths, path+ending)
		}
	}
	return paths
}

// AddSecret notes a key or a password that signoff itself uses.
func AddSecret(value string) { add(&secrets, value) }

// Secrets returns the values that were added, the [Tokens], and the values of the
// [SecretVariables] that are set.
//
// The caller must not change the list. It is shared, so that asking allocates nothing.
func Secrets() []string {
	if update := beforeSecrets.Load(); update != nil {
		(*update)()
	}
	mu.Lock()
	defer mu.Unlock()
	scratch = appendTokens(append(scratch[:0], secrets...))
	for _, name := range SecretVariables {
		if value := os.Getenv(name); value != "" {
			scratch = append(scratch, value)
		}
	}
	if !slices.Equal(scratch, shared) {
		shared = slices.Clip(slices.Clone(scratch))
	}
	return shared
}

// SecretVariables are those in which signoff looks for its own token and keys.
var SecretVariables = []string{
	"SIGNOFF_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY", "GOOGLE_API_KEY", "SUME_API_KEY",
	"AZURE_OPENAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK",
}

// AddVariable notes the name of another variable that holds one of signoff's keys.
func AddVariable(name string) { add(&variables, name) }

// IsVariable reports whether name was added, or is among the [SecretVariables].
func IsVariable(name string) bool {
	return slices.Contains(SecretVariables, name) || slices.Contains(list(&variables), name)
}

// AddDatabase notes the address of a ledger, as the user wrote it.
func AddDatabase(address string) { add(&databases, address) }

// Databases returns the addresses that were added.
func Databases() []string { return list(&databases) }

// IsDatabase reports whether value is an address that was added, the one in SIGNOFF_DB, or
// one of the [Files].
func IsDatabase(value string) bool {
	if value == "" {
		return false
	}
	return value == os.Getenv("SIGNOFF_DB") || slices.Contains(list(&databases), value) || slices.Contains(Files(), value)
}

func add(to *[]string, value string) {
	mu.Lock()
	defer mu.Unlock()
	if value != "" && !slices.Contains(*to, value) {
		*to = append(*to, value)
	}
}

func list(from *[]string) []string {
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(*from)
}
