-- How many threads each agent has in each tenant: the sum of its rows. Each session counts in rows of its own, so that
-- no commit waits for another's.
CREATE TABLE everthread.thread_counts (
    tenant  text COLLATE "C" NOT NULL,
    agent   text COLLATE "C" NOT NULL,
    session integer NOT NULL, -- 0 for what has been folded.
    threads bigint NOT NULL,
    PRIMARY KEY (tenant, agent, session)
) WITH (fillfactor = 50);

-- For a migration and an import, which have the table to themselves.
CREATE FUNCTION everthread.recount_threads() RETURNS void LANGUAGE sql AS $$
    DELETE FROM everthread.thread_counts;
    INSERT INTO everthread.thread_counts
    SELECT tenant, agent, 0, count(*) FROM everthread.threads WHERE agent IS NOT NULL GROUP BY tenant, agent;
$$;

SELECT everthread.recount_threads();

CREATE FUNCTION everthread.count_thread() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- Each change of a row within one transaction makes the next slower, so an import counts at its end.
    IF current_setting('everthread.importing', true) IS DISTINCT FROM 'on' THEN
        INSERT INTO everthread.thread_counts AS counted
        SELECT tenant, agent, pg_backend_pid(), change
        FROM (VALUES (OLD.tenant, OLD.agent, -1), (NEW.tenant, NEW.agent, 1)) moved (tenant, agent, change)
        WHERE agent IS NOT NULL
        ON CONFLICT (tenant, agent, session) DO UPDATE SET threads = counted.threads + excluded.threads;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER count_thread AFTER INSERT OR DELETE ON everthread.threads
FOR EACH ROW EXECUTE FUNCTION everthread.count_thread();

CREATE TRIGGER count_moved_thread AFTER UPDATE ON everthread.threads
FOR EACH ROW WHEN (OLD.agent IS DISTINCT FROM NEW.agent OR OLD.tenant <> NEW.tenant)
EXECUTE FUNCTION everthread.count_thread();

-- Keeps the rows few, as sessions come and go.
CREATE FUNCTION everthread.fold_thread_counts() RETURNS void LANGUAGE sql AS $$
    WITH folded AS (
        DELETE FROM everthread.thread_counts WHERE (tenant, agent, session) IN (
            SELECT tenant, agent, session FROM everthread.thread_counts WHERE session <> 0 FOR UPDATE SKIP LOCKED
        ) RETURNING tenant, agent, threads
    )
    INSERT INTO everthread.thread_counts AS counted
    SELECT tenant, agent, 0, sum(threads) FROM folded GROUP BY tenant, agent ORDER BY tenant, agent
    ON CONFLICT (tenant, agent, session) DO UPDATE SET threads = counted.threads + excluded.threads;
$$;
