-- `tenant` is empty for a row that has none. The indexes by tenant leave those out.
ALTER TABLE everthread.threads ADD tenant text COLLATE "C" NOT NULL DEFAULT '';
DROP INDEX everthread.threads_by_owner;
CREATE INDEX threads_by_owner ON everthread.threads (owner, tenant, active_at) WHERE agent IS NOT NULL;
CREATE INDEX threads_by_tenant ON everthread.threads (tenant, active_at) WHERE agent IS NOT NULL AND tenant <> '';
-- No listing holds a thread that has no route, but retention and erasure must find it.
CREATE INDEX unrouted_by_owner ON everthread.threads (owner, tenant) WHERE agent IS NULL;
CREATE INDEX unrouted_by_activity ON everthread.threads (active_at) WHERE agent IS NULL;

ALTER TABLE everthread.memories ADD tenant text COLLATE "C" NOT NULL DEFAULT '';
DROP INDEX everthread.memories_by_user;
CREATE INDEX memories_by_user ON everthread.memories ("user", tenant, status, updated_at);
CREATE INDEX memories_by_tenant ON everthread.memories (tenant, status, updated_at) WHERE tenant <> '';

-- No index covers what changes in a run's life, and pages keep room for it, so only a run's first write adds to them.
CREATE TABLE everthread.runs (
    id         text COLLATE "C" PRIMARY KEY,
    thread     text COLLATE "C" NOT NULL, -- Its id, since `threads` has no index on `pk`.
    owner      text COLLATE "C" NOT NULL,
    created_at bigint NOT NULL,
    route      text COLLATE "C" NOT NULL,
    status     text NOT NULL,
    answer     bigint, -- The `seq` of a completed run's answer.
    body       text NOT NULL,
    tenant     text COLLATE "C" NOT NULL
) WITH (fillfactor = 70);

CREATE INDEX runs_by_time ON everthread.runs (created_at);
CREATE INDEX runs_by_owner ON everthread.runs (owner, tenant, created_at);
CREATE INDEX runs_by_tenant ON everthread.runs (tenant, created_at) WHERE tenant <> '';
CREATE INDEX runs_by_thread ON everthread.runs (thread, created_at);

-- Whom a thread waits for, with an interrupt or a hand-over, and since when. `upgrade.rs` fills it.
ALTER TABLE everthread.threads DROP audiences;

CREATE TABLE everthread.audiences (
    thread   text COLLATE "C" NOT NULL,
    audience text COLLATE "C" NOT NULL,
    since    bigint NOT NULL,
    pk       bigint NOT NULL, -- The thread's, which is the order among equal times.
    PRIMARY KEY (thread, audience)
);

CREATE INDEX audiences_by_name ON everthread.audiences (audience, since, pk);

-- An ordinary turn passes through neither phase, so it does not pay for this.
CREATE INDEX threads_by_phase ON everthread.threads (phase, active_at) WHERE phase IN ('parked', 'failed');

-- The revision of the commit that wrote the file.
ALTER TABLE everthread.files ADD version text NOT NULL DEFAULT '';

-- The text index, as `words.rs` describes it. A document is a memory's `pk`. `upgrade.rs` fills it.
ALTER TABLE everthread.memories DROP words;
DROP FUNCTION everthread.stems;
DROP TEXT SEARCH DICTIONARY everthread.stemmer;

CREATE TABLE everthread.words (
    scope    text COLLATE "C" NOT NULL,
    word     text COLLATE "C" NOT NULL,
    document bigint NOT NULL,
    length   integer NOT NULL,
    PRIMARY KEY (scope, word, document)
);

CREATE INDEX words_by_document ON everthread.words (document);

-- The records of decisions, as `decisions.rs` describes them. `thread` is an id, which a later thread can take over
-- once the record is `orphaned`.
CREATE TABLE everthread.decisions (
    interrupt     text COLLATE "C" NOT NULL PRIMARY KEY,
    thread        text COLLATE "C" NOT NULL,
    orphaned      boolean NOT NULL,
    tenant        text COLLATE "C" NOT NULL,
    owner         text COLLATE "C" NOT NULL,
    answerer      text COLLATE "C", -- A user in the same tenant.
    call          text COLLATE "C" NOT NULL,
    at            bigint NOT NULL,
    for_approvers boolean NOT NULL,
    outcome       text,
    body          text NOT NULL,
    content       text,
    tenant_name   text NOT NULL -- A long one is not whole in `tenant`.
);

CREATE INDEX decisions_by_time ON everthread.decisions (at, interrupt);
CREATE INDEX decisions_by_owner ON everthread.decisions (owner, tenant, at, interrupt);
CREATE INDEX decisions_by_tenant ON everthread.decisions (tenant, at, interrupt) WHERE tenant <> '';
CREATE INDEX decisions_by_answerer ON everthread.decisions (answerer, tenant, at, interrupt) WHERE answerer IS NOT NULL;
CREATE INDEX decisions_by_call ON everthread.decisions (thread, call);
CREATE INDEX orphaned_decisions ON everthread.decisions (at) WHERE orphaned;

CREATE TABLE everthread.feedback (
    thread  text COLLATE "C" NOT NULL,
    message text COLLATE "C" NOT NULL,
    tenant  text COLLATE "C" NOT NULL,
    owner   text COLLATE "C" NOT NULL, -- The thread's.
    at      bigint NOT NULL,
    score   bigint NOT NULL,
    body    text NOT NULL,
    PRIMARY KEY (thread, message)
);

CREATE INDEX feedback_by_time ON everthread.feedback (at);
CREATE INDEX feedback_by_owner ON everthread.feedback (owner, tenant, at);
CREATE INDEX feedback_by_tenant ON everthread.feedback (tenant, at) WHERE tenant <> '';

-- The graphs' store is searched by the beginning of a name.
CREATE INDEX graph_items ON everthread.shared (sha256(scope), name) WHERE shelf = 'graph_item';

-- The cursor with which `upgrade.rs` goes through what is already stored.
INSERT INTO everthread.shared SELECT 'upgrade', '', '', NULL, '{}'
WHERE EXISTS (SELECT FROM everthread.threads) OR EXISTS (SELECT FROM everthread.memories);
