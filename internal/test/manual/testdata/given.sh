# What the manual's commands run under. Any failure ends the script.
set -eu

# A run that waits is no failure.
signoff() { command signoff "$@" || [ $? = 3 ]; }

# waiting prints a field of the first call that waits.
waiting() { signoff pending --json | grep -o "\"$1\": *\"[^\"]*" | head -n 1 | cut -d '"' -f 4; }

curl() { command curl --fail --silent --show-error --noproxy '*' "$@"; }

# The long programs only check their flags, and the other uses of go only find their package.
go() {
  case "$1" in
  run) (cd "$ROOT" && command go "$@" -h) ;;
  *) (cd "$ROOT" && command go list "$2") ;;
  esac
}
