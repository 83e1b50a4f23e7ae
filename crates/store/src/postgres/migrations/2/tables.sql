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

-- Who may answer a parked thread's interrupts, and since when it has waited. `upgrade.rs` fills it.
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

-- The cursor with which `upgrade.rs` goes through what is already stored.
INSERT INTO everthread.shared SELECT 'upgrade', '', '', NULL, '{}'
WHERE EXISTS (SELECT FROM everthread.threads) OR EXISTS (SELECT FROM everthread.memories);
