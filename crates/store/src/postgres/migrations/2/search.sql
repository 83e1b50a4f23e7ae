-- Word lists, as `search.rs` describes them. `upgrade.rs` fills `last_seq`.
ALTER TABLE everthread.threads
    ADD title_words text NOT NULL DEFAULT '',
    ADD last_seq bigint NOT NULL DEFAULT 0,
    ADD indexed_seq bigint NOT NULL DEFAULT 0;

CREATE TABLE everthread.message_words (
    thread text COLLATE "C" NOT NULL,
    seq    bigint NOT NULL,
    words  text COLLATE "C" NOT NULL,
    PRIMARY KEY (thread, seq)
) WITH (toast_tuple_target = 8160);

-- The messages of each backlog in turn. Stops with the one that brings them to `max_bytes`.
CREATE FUNCTION everthread.unindexed(
    ids text[], made_at bigint[], after_seq bigint[], until_seq bigint[], max_bytes bigint
) RETURNS TABLE (backlog integer, entry_seq bigint, entry text) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    FOR n IN 1 .. cardinality(ids) LOOP
        FOR backlog, entry_seq, entry IN SELECT n - 1, seq, body FROM everthread.entries
            WHERE thread = (SELECT pk FROM everthread.threads WHERE id = ids[n] AND created_at = made_at[n])
                AND seq > after_seq[n] AND seq <= until_seq[n] AND depth = 0 AND NOT silent
            ORDER BY seq
        LOOP
            RETURN NEXT;
            max_bytes := max_bytes - octet_length(entry);
            IF max_bytes <= 0 THEN
                RETURN;
            END IF;
        END LOOP;
    END LOOP;
END $$;

-- Those of the threads that lack none of the needles, in the same order. Subqueries with a limit cannot be turned into
-- joins, so only these threads' lists are read, and each thread's only until a needle is missing.
CREATE FUNCTION everthread.with_words(ids text[], titles text[], needles text[]) RETURNS text[] LANGUAGE sql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
    SELECT ARRAY(
        SELECT id FROM unnest(ids, titles) scope (id, title) WHERE (
            SELECT needle FROM unnest(needles) needle WHERE strpos(title, needle) = 0 AND (
                SELECT seq FROM everthread.message_words WHERE thread = id AND strpos(words, needle) > 0 LIMIT 1
            ) IS NULL LIMIT 1
        ) IS NULL
    )
$$;

-- The latest of the thread's messages whose lists have most of the needles, if any has one.
CREATE FUNCTION everthread.best_message(thread_id text, needles text[]) RETURNS text LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT body FROM everthread.entries
        WHERE thread = (SELECT pk FROM everthread.threads WHERE id = thread_id) AND seq = (
            SELECT seq FROM everthread.message_words, unnest(needles) needle
            WHERE thread = thread_id AND strpos(words, needle) > 0
            GROUP BY seq ORDER BY count(*) DESC, seq DESC LIMIT 1
        )
    );
END $$;
