package postgres

import (
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/own"
)

// A searchPath is the list of schemas that an address asks for, as PostgreSQL spells it.
type searchPath struct {
	// list is empty if the address asks for none.
	list string
	// explicit means that it is the address's own search_path, and not among its options.
	explicit bool
}

// parseAddress returns the settings in an address and in the environment. It takes
// the search path out of the start-up parameters, which a pooler refuses or drops.
func parseAddress(address string) (*pgxpool.Config, searchPath, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		// The parser's own error quotes the address, and cannot always find the password in it.
		return nil, searchPath{}, errors.New("cannot open the ledger: its address is not valid; write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded")
	}
	notePassword(config.ConnConfig.Password, address)
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}

	params := config.ConnConfig.RuntimeParams
	var path searchPath
	path.list, params["options"] = cutSearchPath(params["options"])
	if params["options"] == "" {
		delete(params, "options")
	}
	if params["search_path"] != "" { // PostgreSQL too puts this before the options
		path = searchPath{list: params["search_path"], explicit: true}
	}
	delete(params, "search_path")
	return config, path, nil
}

// notePassword keeps a password from tools, also as the address encodes it.
func notePassword(password, address string) {
	own.AddSecret(password)
	for _, match := range passwordInURL().FindAllStringSubmatch(address, -1) {
		own.AddSecret(match[1] + match[2])
	}
}

var passwordInURL = lazy.Regexp(`^postgres(?:ql)?://[^:/@]*:([^/]*)@|[?&]password=([^&]*)`)

var (
	// Spaces separate options, unless a backslash escapes them.
	optionWord = lazy.Regexp(`(?s)(?:\\.|[^\s\\])+`)
	escaped    = lazy.Regexp(`(?s)\\(.)`)
	// A setting is "-c name=value", "-cname=value" or "--name=value".
	searchPathOption = lazy.Regexp(`(?s)^(?:-c ?|--)(?i:search[_-]path)=(.*)`)
)

// cutSearchPath returns the last search path that options set, and the other options.
func cutSearchPath(options string) (list, rest string) {
	var others []string
	words := optionWord().FindAllString(options, -1)
	for i := 0; i < len(words); i++ {
		option := words[i]
		if option == "-c" && i+1 < len(words) {
			i++
			option += " " + words[i]
		}
		match := searchPathOption().FindStringSubmatch(option)
		if match == nil {
			others = append(others, option)
			continue
		}
		list = escaped().ReplaceAllString(match[1], "$1")
	}
	return list, strings.Join(others, " ")
}

var plainName = lazy.Regexp(`^[a-z_][a-z0-9_]*$`)

// settingFor returns what to write in an address to choose a schema.
func settingFor(schema string) string {
	if !plainName().MatchString(schema) {
		schema = url.PathEscape(identifier(schema))
	}
	return "search_path=" + schema
}
