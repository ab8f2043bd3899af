package readonly

// programs holds all that is known. To add one, read its GNU and its BSD manual, and list only the
// options that are harmless in both. The tests run each under a tracer, with each of its options.
var programs = map[string]program{
	"awk":       {check: awkReads},
	"basename":  {options: "-a -s= -z", operands: text},
	"cat":       {options: "-A -b -e -E -n -s -t -T -u -v --number --number-nonblank --show-all --show-ends --show-tabs --squeeze-blank"},
	"cksum":     {},
	"cmp":       {options: "-b -l -s --quiet --silent"},
	"column":    {options: "-t -x -c= -s="},
	"comm":      {options: "-1 -2 -3"},
	"command":   {check: commandReads},
	"cut":       {options: "-b= -c= -d= -f= -s --characters= --complement --delimiter= --fields="},
	"date":      {check: dateReads},
	"diff":      {options: "-b -B -c -i -q -s -u -w -y -C= -U= --brief --color? --side-by-side --suppress-common-lines --unified?", operands: files},
	"dirname":   {operands: text},
	"du":        {options: "-a -b -c -h -k -m -s -x -d= --apparent-size --exclude= --max-depth="},
	"echo":      {check: anyWords},
	"egrep":     aroundGrep,
	"expand":    {options: "-i -t="},
	"false":     {operands: text},
	"fgrep":     aroundGrep,
	"file":      {options: "-b --brief --mime --mime-type"},
	"find":      {check: findReads},
	"fold":      {options: "-b -s -w="},
	"git":       {check: gitReads},
	"grep":      grep,
	"head":      {options: digits + "-c= -n= -q -v --bytes= --lines="},
	"jq":        {options: "-c -e -j -M -n -r -R -s -S --compact-output --raw-output --slurp --sort-keys", script: isPlainJq},
	"ls":        {options: "-1 -a -A -c -C -d -F -g -G -h -i -k -l -m -n -o -p -r -R -s -S -t -u -U -v -x -X --all --almost-all --color? --full-time --group-directories-first --human-readable --ignore= --recursive --sort= --time-style="},
	"md5sum":    {},
	"nl":        {options: "-b= -i= -n= -p -s= -v= -w="},
	"nproc":     {operands: none},
	"od":        {options: "-a -b -c -x -v -A= -j= -N= -t="},
	"paste":     {options: "-d= -s"},
	"printf":    {check: printfReads},
	"pwd":       {options: "-L -P", operands: none},
	"readlink":  {options: "-e -f -m -n"},
	"realpath":  {options: "-e -m"},
	"rev":       {},
	"rg":        {check: ripgrepReads},
	"sed":       {options: "-n -E -r -s -e= --expression= --quiet --regexp-extended --silent", script: isPlainSed},
	"seq":       {options: "-s= -w", operands: text},
	"sha1sum":   {},
	"sha256sum": {},
	"sort":      {options: "-b -c -d -f -g -h -n -r -s -u -V -k= -t= --key= --numeric-sort --reverse --unique"},
	"stat":      {options: "-c= -t --format= --printf="},
	"tac":       {},
	"tail":      {options: digits + "-c= -n= -q -v --bytes= --lines="},
	"test":      {check: testReads},
	"[":         {check: testReads},
	"tr":        {options: "-c -C -d -s", operands: text},
	"tree":      {options: "-a -d -f -F -h -i -s -I= -L= -P= --dirsfirst --noreport --prune", apart: true},
	"true":      {operands: text},
	"type":      {check: areProgramNames},
	"uname":     {options: "-a -m -o -r -s", operands: none},
	"uniq":      {options: "-c -d -i -u --count", operands: oneInput},
	"wc":        {options: "-c -l -L -m -w --bytes --chars --lines --words"},
	"which":     {check: areProgramNames},
	"whoami":    {operands: none},
	"xxd":       {options: "-p -u -c= -g= -l= -s=", operands: oneInput, apart: true},
}

// digits are options in "head -20" and the like.
const digits = "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9 "

// grepOptions lacks -a and -z, with which grep would print a ledger in the root.
const grepOptions = digits + "-b -c -E -F -G -h -H -i -I -l -L -n -o -P -q -r -s -v -w -x -A= -B= -C= -e= -m= " +
	"--after-context= --before-context= --color? --colour? --context? --count --exclude= --exclude-dir= --extended-regexp --files-with-matches " +
	"--files-without-match --fixed-strings --ignore-case --include= --invert-match --line-number --max-count= --no-filename --no-messages " +
	"--only-matching --perl-regexp --quiet --recursive --regexp= --with-filename --word-regexp"

var (
	grep       = program{options: grepOptions, followsLinks: "-R", script: anyPattern}
	aroundGrep = program{options: grepOptions, followsLinks: "-R", script: anyPattern, starts: "grep"}
)

var ripgrep = program{
	options: "-c -F -H -i -I -l -n -N -o -P -q -s -S -U -v -w -x -A= -B= -C= -e= -g= -m= -M= -t= -T= " +
		"--after-context= --before-context= --color= --column --context= --count --files --files-with-matches --fixed-strings --glob= --heading " +
		"--hidden --iglob= --ignore-case --json --line-number --max-columns= --max-count= --max-depth= --multiline --no-heading --no-ignore " +
		"--no-messages --pcre2 --regexp= --smart-case --sort= --type= --type-not= --word-regexp",
	script: anyPattern,
}

// findWords are the tests, operators and actions of find.
const findWords = "! ( ) , -a -and -not -o -or -true -false -depth -xdev -mount -maxdepth= -mindepth= -prune -quit -print -print0 -printf= -ls " +
	"-name= -iname= -path= -ipath= -wholename= -regex= -iregex= -regextype= -type= -empty -size= -perm= -executable -readable -user= -group= " +
	"-amin= -atime= -cmin= -ctime= -mmin= -mtime= -newermt="

const (
	gitDiffOptions = "-b -M? -p -R -s -u -U? -w -z -G= -S= --cached --check --color? --diff-filter= --exit-code --find-renames? --ignore-all-space " +
		"--name-only --name-status --no-color --no-ext-diff --no-patch --no-renames --numstat --patch --quiet --shortstat --staged --stat? --summary --unified? --word-diff? "
	gitLogOptions = digits + "-i -L= -n= --abbrev-commit --after= --all --author= --before= --date= --decorate? --first-parent --follow --format? --graph " +
		"--grep= --max-count= --merges --no-decorate --no-merges --oneline --pretty? --reverse --since= --skip= --until= "
)

// gitCommands are git's subcommands. Their operands are revisions or paths, and are judged as paths.
var gitCommands = map[string]program{
	"blame":      {options: "-e -l -s -w -L= --date= --line-porcelain --porcelain"},
	"branch":     {options: "-a -r -v --all --contains --list --merged --no-color --no-merged --remotes --show-current", operands: none},
	"cat-file":   {options: "-e -p -s -t"},
	"describe":   {options: "--abbrev? --always --long --tags"},
	"diff":       {options: gitDiffOptions},
	"grep":       {options: "-c -E -F -h -H -i -I -l -L -n -o -P -v -w -A= -B= -C= -e= --cached --line-number --name-only", script: anyPattern},
	"log":        {options: gitDiffOptions + gitLogOptions},
	"ls-files":   {options: "-c -d -m -o -s -z --cached --deleted --exclude-standard --modified --others --stage"},
	"ls-tree":    {options: "-d -l -r -t --name-only"},
	"merge-base": {options: "--is-ancestor"},
	"reflog":     {options: digits + "-n= --date= --oneline", operands: none},
	"remote":     {options: "-v", operands: none},
	"rev-list":   {options: "-n= --all --count --left-right --max-count="},
	"rev-parse":  {options: "--abbrev-ref --git-dir --is-inside-work-tree --short? --show-toplevel --verify"},
	"shortlog":   {options: "-e -n -s --all --no-merges"},
	"show":       {options: gitDiffOptions + gitLogOptions},
	"show-ref":   {options: "--heads --tags"},
	"stash list": {operands: none},
	"status":     {options: "-b -s -u? -z --branch --ignored --porcelain? --short --untracked-files?"},
	"tag":        {options: "-l --list", operands: none},
}
