-- No index covers what changes in a run's life, and pages keep room for it, so only a run's first write adds to them.
CREATE TABLE everthread.runs (
    id         text COLLATE "C" PRIMARY KEY,
    thread     text COLLATE "C" NOT NULL, -- Its id, since `threads` has no index on `pk`.
    owner      text COLLATE "C" NOT NULL,
    created_at bigint NOT NULL,
    route      text COLLATE "C" NOT NULL,
    status     text NOT NULL,
    answer     bigint, -- The `seq` of a completed run's answer.
    body       text NOT NULL
) WITH (fillfactor = 70);

CREATE INDEX runs_by_time ON everthread.runs (created_at);
CREATE INDEX runs_by_owner ON everthread.runs (owner, created_at);
CREATE INDEX runs_by_thread ON everthread.runs (thread, created_at);

-- The cursor with which `upgrade.rs` gives the runs that are already stored their records.
INSERT INTO everthread.shared SELECT 'upgrade', '', '', NULL, '{}' WHERE EXISTS (SELECT FROM everthread.threads);
