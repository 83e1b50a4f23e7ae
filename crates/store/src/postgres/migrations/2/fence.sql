-- Keeps a replica from writing to a database that has moved on to a newer format than its own.

-- Raises ET002 unless the database is in format `known`, and keeps it so until the transaction ends. A migration holds
-- the same lock exclusively.
CREATE FUNCTION everthread.require_format(known bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stored integer;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtext('everthread.format'), 0);
    -- Any other level keeps a snapshot from before the lock. Locking the row then fails if it has changed since.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        PERFORM FROM everthread.format FOR SHARE;
    END IF;
    SELECT version INTO stored FROM everthread.format;
    IF stored <> known THEN
        RAISE SQLSTATE 'ET002' USING MESSAGE = 'the data is in format ' || stored;
    END IF;
END $$;

-- Format 1 takes no such lock, but each of its commits begins with a receipt. This waits for those under way.
LOCK everthread.receipts IN EXCLUSIVE MODE;
LOCK everthread.replicas IN ACCESS EXCLUSIVE MODE;

-- Their runs can be claimed at once. The column turns away a renewal of format 1 that is waiting for the lock.
DELETE FROM everthread.replicas;
ALTER TABLE everthread.replicas ADD format integer NOT NULL;

CREATE FUNCTION everthread.refuse_format_1() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE SQLSTATE '55000' USING MESSAGE =
        'the database was upgraded from format 1, so this server can no longer write to it; run a newer Everthread';
END $$;

-- All that format 1 writes through. A commit that is waiting for the lock is past `commit_group`, but not `apply`.
CREATE OR REPLACE FUNCTION everthread.apply(process text, steps jsonb, payload bytea) RETURNS void
LANGUAGE plpgsql AS $$ BEGIN PERFORM everthread.refuse_format_1(); END $$;

CREATE OR REPLACE FUNCTION everthread.commit_group(
    sender text, group_number bigint, thread_ids text[], batches jsonb[], payloads bytea[]
) RETURNS text[] LANGUAGE plpgsql AS $$ BEGIN PERFORM everthread.refuse_format_1(); END $$;

CREATE OR REPLACE FUNCTION everthread.renew(
    replica text, term interval, missed boolean, OUT admitted bigint, OUT present text[]
) LANGUAGE plpgsql AS $$ BEGIN PERFORM everthread.refuse_format_1(); END $$;
