-- When the gate took the call in, in microseconds since 1970.
ALTER TABLE signoff_calls ADD COLUMN requested_at BIGINT;
CREATE INDEX signoff_calls_time ON signoff_calls (requested_at, pos);
