-- `tenant` is empty for a row that has none. The indexes by tenant leave those out.
ALTER TABLE threads ADD tenant TEXT NOT NULL DEFAULT '';
DROP INDEX threads_by_owner;
CREATE INDEX threads_by_owner ON threads (owner, tenant, active_at) WHERE agent IS NOT NULL;
CREATE INDEX threads_by_tenant ON threads (tenant, active_at) WHERE agent IS NOT NULL AND tenant <> '';
-- No listing holds a thread that has no route, but retention and erasure must find it.
CREATE INDEX unrouted_by_owner ON threads (owner, tenant) WHERE agent IS NULL;
CREATE INDEX unrouted_by_activity ON threads (active_at) WHERE agent IS NULL;

ALTER TABLE memories ADD tenant TEXT NOT NULL DEFAULT '';
DROP INDEX memories_by_user;
CREATE INDEX memories_by_user ON memories (user, tenant, status, updated_at);
CREATE INDEX memories_by_tenant ON memories (tenant, status, updated_at) WHERE tenant <> '';

-- No index covers what changes in a run's life. Each ends with the primary key, which is the order among equal times.
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    thread     INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    owner      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    route      TEXT NOT NULL,
    status     TEXT NOT NULL,
    answer     INTEGER, -- The `seq` of a completed run's answer.
    body       TEXT NOT NULL,
    tenant     TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX runs_by_time ON runs (created_at);
CREATE INDEX runs_by_owner ON runs (owner, tenant, created_at);
CREATE INDEX runs_by_tenant ON runs (tenant, created_at) WHERE tenant <> '';
CREATE INDEX runs_by_thread ON runs (thread, created_at);

CREATE TABLE jobs (
    id       TEXT PRIMARY KEY,
    revision TEXT NOT NULL,
    thread   TEXT,
    tenant   TEXT, -- NULL if `owner` is.
    owner    TEXT,
    queue    TEXT NOT NULL,
    failed   INTEGER NOT NULL,
    due_at   INTEGER NOT NULL,
    holder   TEXT,
    body     TEXT NOT NULL
) STRICT;

CREATE INDEX jobs_by_due_at ON jobs (queue, due_at) WHERE holder IS NULL;
CREATE INDEX jobs_by_holder ON jobs (holder) WHERE holder IS NOT NULL;
CREATE INDEX jobs_by_thread ON jobs (thread, id) WHERE thread IS NOT NULL;
CREATE INDEX jobs_by_owner ON jobs (owner, tenant, queue, id) WHERE owner IS NOT NULL;
CREATE INDEX failed_jobs ON jobs (id) WHERE failed;
CREATE INDEX schedules ON jobs (id) WHERE queue = 'schedules';
CREATE INDEX schedules_by_tenant ON jobs (tenant, id) WHERE queue = 'schedules' AND tenant <> '';

-- The usage ledger, as `ledger.rs` describes it. `owner` is empty once the user has been erased.
CREATE TABLE ledger_new (
    at INTEGER NOT NULL, tenant TEXT NOT NULL, owner TEXT NOT NULL, agent TEXT NOT NULL, model TEXT NOT NULL,
    input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
    reasoning INTEGER NOT NULL, estimated INTEGER NOT NULL, cost REAL
) STRICT;

CREATE TABLE ledger (
    at INTEGER NOT NULL, tenant TEXT NOT NULL, owner TEXT NOT NULL, agent TEXT NOT NULL, model TEXT NOT NULL,
    input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
    reasoning INTEGER NOT NULL, estimated INTEGER NOT NULL, cost REAL
) STRICT;
CREATE INDEX ledger_by_time ON ledger (at);
CREATE INDEX ledger_by_owner ON ledger (owner, tenant, at);
CREATE INDEX ledger_by_tenant ON ledger (tenant, at) WHERE tenant <> '';

-- `day` counts days in UTC from the Unix epoch.
CREATE TABLE ledger_days (
    day INTEGER NOT NULL, tenant TEXT NOT NULL, owner TEXT NOT NULL, agent TEXT NOT NULL, model TEXT NOT NULL,
    input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
    reasoning INTEGER NOT NULL, estimated INTEGER NOT NULL, cost REAL
) STRICT;
CREATE UNIQUE INDEX ledger_days_by_owner ON ledger_days (owner, tenant, day, agent, model);
CREATE INDEX ledger_days_by_day ON ledger_days (day);
CREATE INDEX ledger_days_by_tenant ON ledger_days (tenant, day) WHERE tenant <> '';

CREATE TABLE spending (
    holder TEXT NOT NULL, -- A tenant, or empty for the whole app.
    day    INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    cost   REAL NOT NULL,
    PRIMARY KEY (holder, day)
) STRICT, WITHOUT ROWID;

-- Whom a thread waits for, with an interrupt or a hand-over, and since when. `upgrade.rs` fills it again.
DROP TABLE audiences;

CREATE TABLE audiences (
    thread   INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    audience TEXT NOT NULL,
    since    INTEGER NOT NULL,
    PRIMARY KEY (thread, audience)
) STRICT, WITHOUT ROWID;

CREATE INDEX audiences_by_name ON audiences (audience, since);

-- An ordinary turn passes through neither phase, so it does not pay for this.
CREATE INDEX threads_by_phase ON threads (phase, active_at) WHERE phase = 'parked' OR phase = 'failed';

-- How many threads each agent has in each tenant.
CREATE TABLE thread_counts (
    tenant  TEXT NOT NULL,
    agent   TEXT NOT NULL,
    threads INTEGER NOT NULL,
    PRIMARY KEY (tenant, agent)
) STRICT, WITHOUT ROWID;
INSERT INTO thread_counts SELECT '', agent, count(*) FROM threads WHERE agent IS NOT NULL GROUP BY agent;

CREATE TRIGGER count_new_thread AFTER INSERT ON threads WHEN new.agent IS NOT NULL BEGIN
    INSERT INTO thread_counts VALUES (new.tenant, new.agent, 1) ON CONFLICT DO UPDATE SET threads = threads + 1;
END;

CREATE TRIGGER count_moved_thread AFTER UPDATE OF tenant, agent ON threads
WHEN new.agent IS NOT old.agent OR new.tenant <> old.tenant BEGIN
    UPDATE thread_counts SET threads = threads - 1 WHERE tenant = old.tenant AND agent = old.agent;
    INSERT INTO thread_counts SELECT new.tenant, new.agent, 1 WHERE new.agent IS NOT NULL
    ON CONFLICT DO UPDATE SET threads = threads + 1;
END;

CREATE TRIGGER count_purged_thread AFTER DELETE ON threads BEGIN
    UPDATE thread_counts SET threads = threads - 1 WHERE tenant = old.tenant AND agent = old.agent;
END;

-- The revision of the commit that wrote the file.
ALTER TABLE files ADD version TEXT NOT NULL DEFAULT '';

-- The text index, as `words.rs` describes it. A document is a memory's `pk`. `upgrade.rs` fills it.
DROP TABLE memory_words;

CREATE TABLE words (
    scope    TEXT NOT NULL,
    word     TEXT NOT NULL,
    document INTEGER NOT NULL,
    length   INTEGER NOT NULL,
    PRIMARY KEY (scope, word, document)
) STRICT, WITHOUT ROWID;

CREATE INDEX words_by_document ON words (document);

-- Word lists, as `search.rs` describes them. `upgrade.rs` fills `last_seq`.
ALTER TABLE threads ADD title_words TEXT NOT NULL DEFAULT '';
ALTER TABLE threads ADD last_seq INTEGER NOT NULL DEFAULT 0;
ALTER TABLE threads ADD indexed_seq INTEGER NOT NULL DEFAULT 0;

CREATE TABLE message_words (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    seq    INTEGER NOT NULL,
    words  TEXT NOT NULL,
    PRIMARY KEY (thread, seq)
) STRICT;

-- The records of decisions, as `decisions.rs` describes them. `thread` is an id, which a later thread can take over
-- once the record is `orphaned`.
CREATE TABLE decisions (
    interrupt     TEXT NOT NULL PRIMARY KEY,
    thread        TEXT NOT NULL,
    orphaned      INTEGER NOT NULL,
    tenant        TEXT NOT NULL,
    owner         TEXT NOT NULL,
    answerer      TEXT, -- A user in the same tenant.
    call          TEXT NOT NULL,
    at            INTEGER NOT NULL,
    for_approvers INTEGER NOT NULL,
    outcome       TEXT,
    body          TEXT NOT NULL,
    content       TEXT
) STRICT;

CREATE INDEX decisions_by_time ON decisions (at, interrupt);
CREATE INDEX decisions_by_owner ON decisions (owner, tenant, at, interrupt);
CREATE INDEX decisions_by_tenant ON decisions (tenant, at, interrupt) WHERE tenant <> '';
CREATE INDEX decisions_by_answerer ON decisions (answerer, tenant, at, interrupt) WHERE answerer IS NOT NULL;
CREATE INDEX decisions_by_call ON decisions (thread, call);
CREATE INDEX orphaned_decisions ON decisions (at) WHERE orphaned;

CREATE TABLE feedback (
    thread  TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    message TEXT NOT NULL,
    tenant  TEXT NOT NULL,
    owner   TEXT NOT NULL, -- The thread's.
    at      INTEGER NOT NULL,
    score   INTEGER NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (thread, message)
) STRICT;

CREATE INDEX feedback_by_time ON feedback (at);
CREATE INDEX feedback_by_owner ON feedback (owner, tenant, at);
CREATE INDEX feedback_by_tenant ON feedback (tenant, at) WHERE tenant <> '';

-- The cursor with which `upgrade.rs` goes through what is already stored.
INSERT INTO shared SELECT 'upgrade', x'', x'', NULL, '{}'
WHERE EXISTS (SELECT 1 FROM threads) OR EXISTS (SELECT 1 FROM memories);
