package postgres

// A commit takes its positions in the feed from a sequence, so a slow one can end after
// another that has later positions, and a reader would pass it by. To prevent that with no
// queue among writers, each first takes a shared advisory lock whose key holds the last
// position that it sees. Readers look the locks up, and stop at the least.
//
// A key's top 16 bits tell the ledgers of one database apart. Should two share them, they
// only delay each other's readers.
func lockTag(schema string) string {
	return "(" + literal(identifier(schema)+".signoff_events") + "::regclass::oid::bigint % 32749 + 1)"
}

func announce(schema string) string {
	return "SELECT pg_advisory_xact_lock_shared((" + lockTag(schema) + " << 48) | coalesce(max(pos), 0)) FROM signoff_events"
}

func announced(schema string) string {
	return `SELECT min(((classid::bigint & 65535) << 32) | objid::bigint) FROM pg_locks
		WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ShareLock' AND classid::bigint >> 16 = ` + lockTag(schema) + `
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
}
