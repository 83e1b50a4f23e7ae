-- No index covers what changes in a run's life. Each ends with the primary key, which is the order among equal times.
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    thread     INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    owner      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    route      TEXT NOT NULL,
    status     TEXT NOT NULL,
    answer     INTEGER, -- The `seq` of a completed run's answer.
    body       TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX runs_by_time ON runs (created_at);
CREATE INDEX runs_by_owner ON runs (owner, created_at);
CREATE INDEX runs_by_thread ON runs (thread, created_at);

-- The cursor with which `upgrade.rs` gives the runs that are already stored their records.
INSERT INTO shared SELECT 'upgrade', x'', x'', NULL, '{}' WHERE EXISTS (SELECT 1 FROM threads);
