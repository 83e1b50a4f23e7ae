-- The reads that every turn makes. Planning them costs more than running them, and a function keeps its plans.

CREATE FUNCTION everthread.head(thread_id text) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT head FROM everthread.threads WHERE id = thread_id;
END $$;

CREATE FUNCTION everthread.entries_between(thread_id text, made_at bigint, after_seq bigint, until_seq bigint)
RETURNS SETOF text
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT body FROM everthread.entries
    WHERE thread = (SELECT pk FROM everthread.threads WHERE id = thread_id AND created_at = made_at)
        AND seq > after_seq AND seq <= until_seq
    ORDER BY seq;
END $$;
