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
