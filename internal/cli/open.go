package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/postgres"
	"github.com/signoff-go/signoff/ledger/sqlite"
)

func isPostgres(db string) bool {
	return strings.HasPrefix(db, "postgres://") || strings.HasPrefix(db, "postgresql://")
}

// location returns the ledger's address or path.
func (a *app) location() (string, error) {
	db := cmp.Or(a.dbFlag, os.Getenv("SIGNOFF_DB"))
	if db == "" {
		state, err := own.StateDir()
		if err != nil {
			return "", usageErrorf("there is no folder for the ledger (%v); pass --db or set SIGNOFF_DB", err)
		}
		return filepath.Join(state, "signoff.db"), nil
	}
	if !isPostgres(db) && otherAddress().MatchString(db) {
		return "", usageErrorf("the ledger must be a file's path, or an address that starts with postgres://")
	}
	return db, nil
}

// keepLedgerFromTools notes the ledger's address and password as signoff's own. It must come
// before any file is loaded, since that decides what the file's tools inherit.
func (a *app) keepLedgerFromTools() {
	db, err := a.location()
	if err != nil { // opening the ledger reports it
		return
	}
	own.AddDatabase(db)
	if !isPostgres(db) {
		own.AddFile(db)
	} else if config, err := pgconn.ParseConfig(db); err == nil {
		own.AddSecret(config.Password) // which may have come from PGPASSWORD
	}
}

var otherAddress = lazy.Regexp(`://|\b(host|dbname|password)=`)

// An openMode is a way to open a ledger in either database.
type openMode struct {
	sqlite, postgres func(ctx context.Context, location string) (*ledger.Ledger, error)
}

var (
	creating = openMode{sqlite.Open, postgres.Open}
	existing = openMode{sqlite.OpenExisting, postgres.OpenExisting}
	readOnly = openMode{sqlite.OpenReadOnly, postgres.OpenReadOnly}
)

// openWith opens the ledger, unless it is open. Where there is none, and the mode
// creates none, an empty one in memory stands in.
func (a *app) openWith(ctx context.Context, how openMode) error {
	db, err := a.location()
	if err != nil || a.ledger != nil && !a.noLedger {
		return err
	}
	open := how.sqlite
	if isPostgres(db) {
		open = how.postgres
		a.stderr.Busy("Connecting to PostgreSQL")
		defer a.stderr.Busy("")
	}
	opened, err := open(ctx, db)
	switch {
	case err == nil:
		a.ledger, a.noLedger = opened, false
	case errors.Is(err, ledger.ErrNotFound):
		a.ledger, a.noLedger = ledger.Memory(), true
	case isPostgres(db) && !errors.Is(err, ledger.ErrInvalid): // the server may be down, which is no mistake of the user's
		return err
	default:
		return &exitError{exitUsage, err}
	}
	return nil
}

// open opens the ledger to add to it, and creates it if there is none.
func (a *app) open(ctx context.Context) error {
	_, statErr := os.Stat(a.displayLocation())
	isNewFile := !isPostgres(a.displayLocation()) && errors.Is(statErr, fs.ErrNotExist)
	if err := a.openWith(ctx, creating); err != nil {
		return err
	}
	if a.noLedger {
		return usageErrorf("the ledger at %s could not be created", a.displayLocation())
	}
	if isNewFile && !a.demoLedger {
		a.stderr.Say("%s", a.stderr.Faint("Created a new ledger, "+escape.Line(a.displayLocation())))
	}
	return nil
}

// openExisting opens the ledger for a command that has nothing to add to an empty one. It
// says if there is none, since its path may be mistyped.
func (a *app) openExisting(ctx context.Context) error {
	if err := a.openWith(ctx, existing); err != nil {
		return err
	}
	if a.noLedger {
		a.stderr.Say("%s", a.stderr.Faint("There is no ledger yet at "+escape.Line(a.displayLocation())))
	}
	return nil
}

// openCurrent opens the ledger and records lapsed leases and expiries, so that
// what it then shows is true even with no worker up.
func (a *app) openCurrent(ctx context.Context) error {
	if err := a.openExisting(ctx); err != nil {
		return err
	}
	if err := a.ledger.Sweep(ctx); err != nil {
		a.printError(fmt.Errorf("what follows may be out of date: %w", err))
	}
	return nil
}

// displayLocation returns the ledger's location, without a password.
func (a *app) displayLocation() string {
	db, _ := a.location() // opening the ledger reports the error
	if isPostgres(db) {
		return shareable(db)
	}
	return db
}

// desk shows the whole ledger, which must be open, with secret arguments masked unless --reveal is given.
func (a *app) desk() *desk.Desk { return desk.Whole(a.ledger, a.reveal) }
