# What the tutorial and the guides run under, after given.sh. Nothing is downloaded, and
# the inbox listens at $INBOX.

signoff() {
  if [ "$1" = serve ]; then set -- "$@" --listen "$INBOX"; fi
  command signoff "$@" || [ $? = 3 ]
}

# A reader waits until a call appears, in the ledger that the page uses.
waiting() {
  if [ -e shop.db ]; then export SIGNOFF_DB=shop.db; fi
  for _ in $(seq 600); do
    signoff pending --json | grep -o "\"$1\": *\"[^\"]*" | head -n 1 | cut -d '"' -f 4 | grep . && return
    sleep 0.2
  done
  return 1
}

curl() { command curl --fail --silent --noproxy '*' --retry 600 --retry-delay 1 --retry-connrefused "$@"; }

# The reader's module takes its requirements from the checkout, where a download would find them.
go() {
  case "$1 $2" in
  "install ./cmd/signoff") cd "$ROOT" && command go list "$2" ;;
  "mod tidy")
    command go mod edit -require github.com/signoff-go/signoff@v0.0.0
    sed -n '/^require/,$p' "$ROOT/go.mod" >>go.mod
    cp "$ROOT/go.sum" .
    ;;
  *) GOPROXY=off GOFLAGS=-mod=mod command go "$@" ;;
  esac
}

pip() { export PYTHONPATH="$2/src" PYTHONDONTWRITEBYTECODE=1 SIGNOFF_URL="http://$INBOX"; }
npm() { shift && for package; do [ -d "node_modules/$package" ]; done; }
npx() { "$@"; }

