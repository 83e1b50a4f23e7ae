CREATE TABLE everthread.jobs (
    id       text COLLATE "C" PRIMARY KEY,
    revision text NOT NULL,
    thread   text COLLATE "C",
    tenant   text COLLATE "C", -- NULL if `owner` is.
    owner    text COLLATE "C",
    queue    text COLLATE "C" NOT NULL,
    failed   boolean NOT NULL,
    due_at   bigint NOT NULL,
    holder   text COLLATE "C",
    body     text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.02);

CREATE INDEX jobs_by_due_at ON everthread.jobs (queue, due_at) WHERE holder IS NULL;
CREATE INDEX jobs_by_holder ON everthread.jobs (holder) WHERE holder IS NOT NULL;
CREATE INDEX jobs_by_thread ON everthread.jobs (thread, id) WHERE thread IS NOT NULL;
CREATE INDEX jobs_by_owner ON everthread.jobs (owner, tenant, queue, id) WHERE owner IS NOT NULL;
CREATE INDEX failed_jobs ON everthread.jobs (id) WHERE failed;
CREATE INDEX schedules ON everthread.jobs (id) WHERE queue = 'schedules';
CREATE INDEX schedules_by_tenant ON everthread.jobs (tenant, id) WHERE queue = 'schedules' AND tenant <> '';

-- The table's size swings too fast for its statistics, so these three are held to their indexes.

CREATE FUNCTION everthread.abandoned_jobs(replica text, at_most bigint) RETURNS TABLE (body text, id text)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    attending text[] := everthread.attending(replica);
BEGIN
    RETURN QUERY SELECT j.body, j.id FROM everthread.jobs j
    WHERE holder IS NOT NULL AND holder <> ALL (attending) LIMIT at_most;
END $$;

-- Steps through the index from one queue to the next.
CREATE FUNCTION everthread.job_queues() RETURNS TABLE (name text, first_due_at bigint) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    name := '';
    LOOP
        SELECT queue, due_at INTO name, first_due_at FROM everthread.jobs
        WHERE holder IS NULL AND queue > name ORDER BY queue, due_at LIMIT 1;
        EXIT WHEN NOT FOUND;
        RETURN NEXT;
    END LOOP;
END $$;

CREATE FUNCTION everthread.due_jobs(name text, now bigint, at_most bigint) RETURNS TABLE (body text, id text)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT j.body, j.id FROM everthread.jobs j
    WHERE holder IS NULL AND queue = name AND due_at <= now ORDER BY due_at LIMIT at_most;
END $$;
