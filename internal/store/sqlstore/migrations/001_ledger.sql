-- The events are the record. The other tables hold what is derived from them,
-- for lists and decisions.
CREATE TABLE signoff_events (
    pos    {serial} {lasting}, -- the place in the feed
    run    {id} NOT NULL,
    seq    INTEGER NOT NULL,
    body   TEXT NOT NULL,
    hash   TEXT NOT NULL,
    became TEXT NOT NULL,
    UNIQUE (run, seq)
);

CREATE TABLE signoff_runs (
    pos    {serial},
    id     {id} NOT NULL UNIQUE,
    app    TEXT NOT NULL,
    agent  TEXT NOT NULL,
    owner  {id} NOT NULL, -- a hash of who started it
    status TEXT NOT NULL,
    holder TEXT NOT NULL,
    length INTEGER NOT NULL,
    due    BIGINT, -- microseconds since 1970
    body   TEXT NOT NULL
);
CREATE INDEX signoff_runs_due ON signoff_runs (status, due) WHERE due IS NOT NULL;

CREATE TABLE signoff_calls (
    pos      {serial},
    id       {id} NOT NULL UNIQUE,
    run      {id} NOT NULL,
    app      TEXT NOT NULL,
    agent    TEXT NOT NULL,
    owner    {id} NOT NULL,
    state    TEXT NOT NULL,
    likeness {id}, -- a hash of its tool and arguments, once it has begun
    body     TEXT NOT NULL
);
CREATE INDEX signoff_calls_run ON signoff_calls (run);
CREATE INDEX signoff_calls_state ON signoff_calls (state, pos);
CREATE INDEX signoff_calls_likeness ON signoff_calls (likeness, pos) WHERE likeness IS NOT NULL;

-- One row for each pair of a run's data. The pair is hashed so that any text
-- can be indexed.
CREATE TABLE signoff_run_data (
    pair {id} NOT NULL,
    run  {id} NOT NULL,
    PRIMARY KEY (pair, run)
);
CREATE INDEX signoff_run_data_run ON signoff_run_data (run);

-- The ids of pruned runs and calls, which can never be used again.
CREATE TABLE signoff_pruned (
    id {id} PRIMARY KEY
);

-- What each budget has spent or reserved. A row outlives the runs that it counts.
CREATE TABLE signoff_budgets (
    id       {id} PRIMARY KEY, -- a hash of the next four
    app      TEXT NOT NULL,
    budget   TEXT NOT NULL,
    period   {id} NOT NULL,
    part     TEXT NOT NULL,
    micros   BIGINT NOT NULL,
    unpriced BIGINT NOT NULL
);
CREATE INDEX signoff_budgets_period ON signoff_budgets (period);

-- What servers share beside runs: tokens' hashes, sign-ins, and webhooks to be sent.
CREATE TABLE signoff_items (
    kind    {id} NOT NULL,
    name    {id} NOT NULL,
    version BIGINT NOT NULL,
    due     BIGINT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (kind, name)
);
CREATE INDEX signoff_items_due ON signoff_items (kind, due);
