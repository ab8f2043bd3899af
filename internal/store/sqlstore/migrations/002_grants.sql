-- The scope of a standing decision that was given on a call and outlives its run, or else the
-- call whose decision of that kind approved this one.
ALTER TABLE signoff_calls ADD COLUMN grant_key {id};
CREATE INDEX signoff_calls_grant ON signoff_calls (grant_key, pos) WHERE grant_key IS NOT NULL;
