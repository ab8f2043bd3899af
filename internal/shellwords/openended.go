package shellwords

// IsOpenEnded reports whether a command may do far more than its name says: it is an interpreter
// or a wrapper, takes code in its arguments, or has an option that is known to be unsafe. So is any
// line that is not one command with fixed words.
func IsOpenEnded(line string) bool {
	words := split(line)
	if len(words) == 0 || !words[0].plain() {
		return true
	}
	c := lookUp(words[0].text)
	return c.kind == interpreter || c.kind != unknown && c.naming(words) == 0
}
