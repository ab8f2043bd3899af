// Package postgres keeps a ledger in PostgreSQL, for processes on any number of
// machines. Workers are woken through River, a job queue in the same database;
// the promise that a call runs once rests on the ledger alone.
//
// The connection may be direct, or through a pooler such as PgBouncer in session
// or transaction mode. Expiry, leases and budget periods go by the database's clock.
//
// # The schema
//
// A schema that you name must exist, and have a name of at most 46 bytes. It must hold no other
// program's River tables, because a worker's upkeep would delete their jobs. If an address could
// mean either of two ledgers, or a new ledger would hide an old one, Open fails and says which
// search_path to write.
//
// Behind a pooler, a schema's name may hold only letters, digits and "_", and workers poll every
// 100 ms instead of listening.
//
// # Transactions
//
// Each transaction uses read committed, and turns synchronous_commit on. It is given up if it idles
// for ten seconds, so that a frozen process cannot keep a run locked.
//
// Commits can end in another order than they numbered their events. So each holds a shared advisory
// lock, and readers of the feed look at pg_locks so as not to skip one. Writers never wait for that
// lock.
//
// River, which is under MPL-2.0, only wakes workers. They also poll once a second, and leases
// recover a dead worker's runs.
package postgres
