-- Leases and mail. All times are the database's own.

-- Renews a lease, or takes one out. `missed` says that the last try failed.
CREATE FUNCTION everthread.renew(replica text, term interval, missed boolean, OUT admitted bigint, OUT present text[])
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE everthread.replicas SET
        renewed_at = clock_timestamp(),
        steady_since = CASE WHEN missed OR renewed_at + lease / 2 < clock_timestamp()
            THEN clock_timestamp() ELSE steady_since END
    WHERE id = replica
    RETURNING admission INTO admitted;
    IF FOUND THEN
        -- A crash that loses a renewal also makes every replica wait a whole lease for the next.
        PERFORM set_config('synchronous_commit', 'off', true);
    ELSE
        INSERT INTO everthread.replicas (id, lease, renewed_at, steady_since)
        VALUES (replica, term, clock_timestamp(), clock_timestamp())
        RETURNING admission INTO admitted;
    END IF;
    present := ARRAY(SELECT id FROM everthread.replicas);
END $$;

-- The replicas that `witness` has seen go without renewal for a whole lease, while it could renew its own.
-- Time in which the witness was cut off does not count, since the database may have been away for everybody.
CREATE VIEW everthread.lapsed AS
SELECT witness.id AS witness, other.id, other.lease, other.renewed_at
FROM everthread.replicas witness, everthread.replicas other
WHERE witness.renewed_at + witness.lease / 2 > now()
    AND greatest(other.renewed_at, witness.steady_since) + other.lease < now();

-- Steps through the index from one holder to the next, so that the runs of healthy replicas are not looked at.
CREATE FUNCTION everthread.unattended(replica text, at_most bigint) RETURNS TABLE (head text, id text)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    attending text[] := replica || ARRAY(
        SELECT r.id FROM everthread.replicas r EXCEPT SELECT l.id FROM everthread.lapsed l WHERE witness = replica
    );
    candidate text := (SELECT min(holder) FROM everthread.threads);
    given bigint;
BEGIN
    WHILE candidate IS NOT NULL AND at_most > 0 LOOP
        IF candidate <> ALL (attending) THEN
            RETURN QUERY SELECT t.head, t.id FROM everthread.threads t WHERE holder = candidate LIMIT at_most;
            GET DIAGNOSTICS given = ROW_COUNT;
            at_most := at_most - given;
        END IF;
        candidate := (SELECT min(holder) FROM everthread.threads WHERE holder > candidate);
    END LOOP;
END $$;

-- Deletes the letters that were `received`, and gives the oldest of the rest. Ids commit out of order, so no
-- position among them could stand for what was read.
CREATE FUNCTION everthread.collect(replica text, received bigint[], at_most bigint)
RETURNS TABLE (id bigint, body bytea) LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    IF cardinality(received) > 0 THEN
        PERFORM set_config('synchronous_commit', 'off', true);
        DELETE FROM everthread.letters l WHERE recipient = replica AND l.id = ANY (received);
    END IF;
    RETURN QUERY SELECT l.id, l.body FROM everthread.letters l WHERE recipient = replica ORDER BY l.id LIMIT at_most;
END $$;

-- Deletes what nobody will ask for again.
CREATE FUNCTION everthread.sweep(replica text, now_micros bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_try_advisory_xact_lock(hashtext('everthread.sweep'), 0) THEN
        RETURN;
    END IF;
    DELETE FROM everthread.shared WHERE expires_at <= now_micros;
    DELETE FROM everthread.receipts
    WHERE written_at < now() - interval '7 days' AND process NOT IN (SELECT id FROM everthread.replicas);
    -- A row that is renewed meanwhile no longer matches.
    DELETE FROM everthread.replicas WHERE (id, renewed_at) IN (
        SELECT id, renewed_at FROM everthread.lapsed
        WHERE witness = replica AND renewed_at + greatest(lease * 10, interval '1 minute') < now()
    );
    -- A replica that froze while a long answer was sent to it still locks the letters that it was deleting.
    DELETE FROM everthread.letters WHERE (recipient, id) IN (
        SELECT recipient, id FROM everthread.letters
        WHERE recipient NOT IN (SELECT id FROM everthread.replicas) FOR UPDATE SKIP LOCKED
    );
END $$;
