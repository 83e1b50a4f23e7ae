-- Renews a lease, or takes one out. `missed` says that the last try failed.
CREATE FUNCTION everthread.renew(
    known_format bigint, replica text, term interval, missed boolean, OUT admitted bigint, OUT present text[]
) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM everthread.require_format(known_format);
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
        INSERT INTO everthread.replicas (id, lease, renewed_at, steady_since, format)
        VALUES (replica, term, clock_timestamp(), clock_timestamp(), known_format)
        RETURNING admission INTO admitted;
    END IF;
    present := ARRAY(SELECT id FROM everthread.replicas);
END $$;

-- The replicas whose runs and jobs `replica` must leave alone.
CREATE FUNCTION everthread.attending(replica text) RETURNS text[] LANGUAGE sql STABLE AS $$
    SELECT replica || ARRAY(SELECT id FROM everthread.replicas EXCEPT SELECT id FROM everthread.lapsed WHERE witness = replica)
$$;

-- Steps through the index from one holder to the next, so that the runs of healthy replicas are not looked at. The
-- released runs, whose holder is empty, come last.
CREATE FUNCTION everthread.unattended(replica text, except_tenants text[], except_owners text[], at_most bigint)
RETURNS TABLE (head text, id text)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    attending text[] := everthread.attending(replica);
    candidate text := (SELECT max(holder) FROM everthread.threads);
    given bigint;
BEGIN
    WHILE candidate IS NOT NULL AND at_most > 0 LOOP
        IF candidate <> ALL (attending) THEN
            RETURN QUERY SELECT t.head, t.id FROM everthread.threads t
            WHERE holder = candidate 
                AND (candidate <> '' OR (tenant, owner) NOT IN (SELECT * FROM unnest(except_tenants, except_owners)))
            LIMIT at_most;
            GET DIAGNOSTICS given = ROW_COUNT;
            at_most := at_most - given;
        END IF;
        candidate := (SELECT max(holder) FROM everthread.threads WHERE holder < candidate);
    END LOOP;
END $$;
