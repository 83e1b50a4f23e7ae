-- `head`, `body` and `value` are JSON that only the server reads. Other columns repeat what a query needs of them.

CREATE TABLE threads (
    pk         INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    revision   TEXT NOT NULL,
    holder     TEXT, -- The replica that holds the run; '' if the run is released; NULL if there is no run.
    head       TEXT NOT NULL
) STRICT;

CREATE INDEX threads_by_holder ON threads (holder) WHERE holder IS NOT NULL;

CREATE TABLE entries (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    seq    INTEGER NOT NULL,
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
