-- `head`, `body` and `value` are JSON that only the server reads. Other columns repeat what a query needs of them.

CREATE TABLE threads (
    pk         INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    owner      TEXT NOT NULL,
    parent     TEXT,
    revision   TEXT NOT NULL,
    agent      TEXT,
    active_at  INTEGER NOT NULL,
    phase      TEXT NOT NULL,
    tags       TEXT NOT NULL,
    search     TEXT NOT NULL,
    holder     TEXT, -- The replica that holds the run; '' if the run is released; NULL if there is none, or it sleeps.
    wake_at    INTEGER,
    head       TEXT NOT NULL
) STRICT;

CREATE INDEX threads_by_activity ON threads (active_at) WHERE agent IS NOT NULL;
CREATE INDEX threads_by_owner ON threads (owner, active_at) WHERE agent IS NOT NULL;
CREATE INDEX threads_by_agent ON threads (agent, active_at) WHERE agent IS NOT NULL;
CREATE INDEX threads_by_parent ON threads (parent) WHERE parent IS NOT NULL;
CREATE INDEX threads_by_holder ON threads (holder) WHERE holder IS NOT NULL;
CREATE INDEX threads_by_wake_at ON threads (wake_at) WHERE wake_at IS NOT NULL;

-- Who may answer a parked thread's prompts.
CREATE TABLE audiences (
    thread   INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    audience TEXT NOT NULL,
    PRIMARY KEY (thread, audience)
) STRICT, WITHOUT ROWID;

CREATE INDEX audiences_by_name ON audiences (audience);

CREATE TABLE entries (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    seq    INTEGER NOT NULL,
    depth  INTEGER, -- NULL unless the entry is a message.
    silent INTEGER NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (thread, seq)
) STRICT;

CREATE TABLE items (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    shelf  TEXT NOT NULL,
    key    BLOB NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (thread, shelf, key)
) STRICT;

CREATE TABLE files (
    thread    INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    path      TEXT NOT NULL,
    mime_type TEXT NOT NULL,
    bytes     BLOB NOT NULL,
    PRIMARY KEY (thread, path)
) STRICT;

CREATE TABLE shared (
    shelf      TEXT NOT NULL,
    scope      BLOB NOT NULL,
    name       BLOB NOT NULL,
    expires_at INTEGER,
    value      TEXT NOT NULL,
    PRIMARY KEY (shelf, scope, name)
) STRICT;

CREATE INDEX shared_by_expiry ON shared (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE memories (
    pk          INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    namespace   TEXT NOT NULL,
    user        TEXT,
    identity    TEXT NOT NULL,
    status      TEXT NOT NULL,
    updated_at  INTEGER NOT NULL,
    tags        TEXT NOT NULL, -- A JSON array.
    body        TEXT NOT NULL,
    embedded_by TEXT,
    embedding   BLOB -- Little-endian 32-bit floats.
) STRICT;

CREATE UNIQUE INDEX memories_active ON memories (namespace, identity) WHERE status = 'active';
CREATE INDEX memories_by_status ON memories (status, updated_at);
CREATE INDEX memories_by_namespace ON memories (namespace, status, updated_at);
CREATE INDEX memories_by_user ON memories (user, status, updated_at);

-- The words of active memories, under their `pk`. `place` is the namespace as one word, so that a search in one
-- namespace skips the others' matches.
CREATE VIRTUAL TABLE memory_words USING fts5 (
    place, words, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
