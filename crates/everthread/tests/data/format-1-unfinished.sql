SET LOCAL check_function_bodies = false;
--
-- PostgreSQL database dump
--


-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6


--
-- Name: everthread; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA everthread;


--
-- Name: apply(text, jsonb, bytea); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.apply(process text, steps jsonb, payload bytea) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    step jsonb;
    thread_id text;
    thread_pk bigint;
BEGIN
    FOR n IN 0 .. jsonb_array_length(steps) - 1 LOOP
        step := steps -> n;
        CASE step ->> 'do'
        WHEN 'update_thread' THEN
            thread_id := step ->> 'id';
            UPDATE everthread.threads SET
                revision = step ->> 'revision',
                agent = step ->> 'agent',
                active_at = (step ->> 'active_at')::bigint,
                phase = step ->> 'phase',
                tags = step ->> 'tags',
                search = step ->> 'search',
                holder = step ->> 'holder',
                wake_at = (step ->> 'wake_at')::bigint,
                audiences = (step ->> 'audiences')::text[],
                head = everthread.text_at(payload, step -> 'head')
            WHERE id = thread_id AND revision = step ->> 'base'
            RETURNING pk INTO thread_pk;
        WHEN 'put_entry' THEN
            INSERT INTO everthread.entries VALUES (
                thread_pk, (step ->> 'seq')::bigint, (step ->> 'depth')::bigint, (step ->> 'silent')::boolean,
                everthread.text_at(payload, step -> 'body')
            ) ON CONFLICT (thread, seq) DO UPDATE
                SET depth = excluded.depth, silent = excluded.silent, body = excluded.body;
        WHEN 'create_thread' THEN
            thread_id := step ->> 'id';
            INSERT INTO everthread.threads (
                id, created_at, owner, parent, revision, agent, active_at, phase, tags, search, holder, wake_at,
                audiences, head
            ) VALUES (
                thread_id, (step ->> 'created_at')::bigint, step ->> 'owner', step ->> 'parent', step ->> 'revision',
                step ->> 'agent', (step ->> 'active_at')::bigint, step ->> 'phase', step ->> 'tags',
                step ->> 'search', step ->> 'holder', (step ->> 'wake_at')::bigint, (step ->> 'audiences')::text[],
                everthread.text_at(payload, step -> 'head')
            ) ON CONFLICT (id) DO NOTHING
            RETURNING pk INTO thread_pk;
        WHEN 'post' THEN
            INSERT INTO everthread.letters (recipient, body)
            SELECT id, everthread.bytes_at(payload, step -> 'body') FROM everthread.replicas
            WHERE coalesce(id = step ->> 'to', id <> process);
        WHEN 'remove_entry' THEN
            DELETE FROM everthread.entries WHERE thread = thread_pk AND seq = (step ->> 'seq')::bigint;
        WHEN 'put_item' THEN
            INSERT INTO everthread.items VALUES (
                thread_pk, step ->> 'shelf', everthread.bytes_at(payload, step -> 'key'),
                everthread.text_at(payload, step -> 'value')
            ) ON CONFLICT (thread, shelf, sha256(key)) DO UPDATE SET value = excluded.value;
        WHEN 'remove_item' THEN
            DELETE FROM everthread.items
            WHERE thread = thread_pk AND shelf = step ->> 'shelf'
                AND sha256(key) = sha256(everthread.bytes_at(payload, step -> 'key'));
        WHEN 'put_file' THEN
            INSERT INTO everthread.files VALUES (
                thread_pk, step ->> 'path', everthread.bytes_at(payload, step -> 'mime_type'),
                everthread.bytes_at(payload, step -> 'bytes')
            ) ON CONFLICT (thread, path) DO UPDATE SET mime_type = excluded.mime_type, bytes = excluded.bytes;
        WHEN 'remove_file' THEN
            DELETE FROM everthread.files WHERE thread = thread_pk AND path = step ->> 'path';
        WHEN 'purge' THEN
            DELETE FROM everthread.entries WHERE thread = thread_pk;
            DELETE FROM everthread.items WHERE thread = thread_pk;
            DELETE FROM everthread.files WHERE thread = thread_pk;
            DELETE FROM everthread.threads WHERE id = thread_id;
        WHEN 'expect_shared' THEN
            PERFORM FROM everthread.shared
            WHERE shelf = step ->> 'shelf'
                AND sha256(scope) = sha256(everthread.bytes_at(payload, step -> 'scope'))
                AND sha256(name) = sha256(everthread.bytes_at(payload, step -> 'name'))
                AND value = everthread.text_at(payload, step -> 'value')
                AND (expires_at > (step ->> 'now')::bigint) IS NOT FALSE
            FOR UPDATE;
        WHEN 'put_shared' THEN
            INSERT INTO everthread.shared VALUES (
                step ->> 'shelf', everthread.bytes_at(payload, step -> 'scope'),
                everthread.bytes_at(payload, step -> 'name'), (step ->> 'expires_at')::bigint,
                everthread.text_at(payload, step -> 'value')
            ) ON CONFLICT (shelf, sha256(scope), sha256(name)) DO UPDATE
                SET expires_at = excluded.expires_at, value = excluded.value;
        WHEN 'remove_shared' THEN
            DELETE FROM everthread.shared
            WHERE shelf = step ->> 'shelf'
                AND sha256(scope) = sha256(everthread.bytes_at(payload, step -> 'scope'))
                AND sha256(name) = sha256(everthread.bytes_at(payload, step -> 'name'));
        WHEN 'insert_memory' THEN
            INSERT INTO everthread.memories (id, namespace, "user", identity, status, updated_at, tags, words, body)
            VALUES (
                step ->> 'id', step ->> 'namespace', step ->> 'user', step ->> 'identity', step ->> 'status',
                (step ->> 'updated_at')::bigint, (step ->> 'tags')::text[],
                everthread.stems((step ->> 'words')::text[]), everthread.text_at(payload, step -> 'body')
            ) ON CONFLICT DO NOTHING;
        WHEN 'delete_memory' THEN
            DELETE FROM everthread.memories WHERE id = step ->> 'id' AND status = step ->> 'status';
        WHEN 'expect_memory' THEN
            PERFORM FROM everthread.memories WHERE id = step ->> 'id' AND status = step ->> 'status' FOR SHARE;
        WHEN 'embed_memory' THEN
            UPDATE everthread.memories SET embedded_by = step ->> 'model', embedding = (step ->> 'vector')::real[]
            WHERE id = step ->> 'id' AND updated_at = (step ->> 'of')::bigint;
        END CASE;

        IF NOT FOUND AND step ? 'required' THEN
            RAISE SQLSTATE 'ET001';
        END IF;
    END LOOP;
END $$;


--
-- Name: bytes_at(bytea, jsonb); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.bytes_at(payload bytea, span jsonb) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT substr(payload, (span -> 0)::int + 1, (span -> 1)::int)
$$;


--
-- Name: collect(text, bigint[], bigint); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.collect(replica text, received bigint[], at_most bigint) RETURNS TABLE(id bigint, body bytea)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
    IF cardinality(received) > 0 THEN
        PERFORM set_config('synchronous_commit', 'off', true);
        DELETE FROM everthread.letters l WHERE recipient = replica AND l.id = ANY (received);
    END IF;
    RETURN QUERY SELECT l.id, l.body FROM everthread.letters l WHERE recipient = replica ORDER BY l.id LIMIT at_most;
END $$;


--
-- Name: commit_group(text, bigint, text[], jsonb[], bytea[]); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.commit_group(sender text, group_number bigint, thread_ids text[], batches jsonb[], payloads bytea[]) RETURNS text[]
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    thread_id text;
    failed text[] := array_fill(NULL::text, ARRAY[cardinality(batches)]);
BEGIN
    -- Waits for an earlier copy of the group that is still running, and shuts out one that arrives late.
    INSERT INTO everthread.receipts AS receipt VALUES (sender, group_number, now())
    ON CONFLICT (process) DO UPDATE SET number = group_number, written_at = now(), failures = NULL
    WHERE receipt.number < group_number;
    IF NOT FOUND THEN
        RETURN coalesce((SELECT failures FROM everthread.receipts WHERE process = sender), failed);
    END IF;

    -- Groups take their threads in one order, so that they queue and do not deadlock. A row lock would do, but
    -- costs a multixact when the row is then updated in a subtransaction, and misses threads that are being made.
    FOREACH thread_id IN ARRAY thread_ids LOOP
        PERFORM pg_advisory_xact_lock(hashtext('everthread.threads'), hashtext(thread_id));
    END LOOP;

    FOR n IN 1 .. cardinality(batches) LOOP
        BEGIN
            PERFORM everthread.apply(sender, batches[n], payloads[n]);
        EXCEPTION
            WHEN transaction_rollback THEN RAISE;
            WHEN OTHERS THEN failed[n] := SQLSTATE || SQLERRM;
        END;
    END LOOP;

    IF cardinality(array_remove(failed, NULL)) > 0 THEN
        UPDATE everthread.receipts SET failures = failed WHERE process = sender;
    END IF;
    RETURN failed;
END $$;


--
-- Name: entries_between(text, bigint, bigint, bigint); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.entries_between(thread_id text, made_at bigint, after_seq bigint, until_seq bigint) RETURNS SETOF text
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
    RETURN QUERY SELECT body FROM everthread.entries
    WHERE thread = (SELECT pk FROM everthread.threads WHERE id = thread_id AND created_at = made_at)
        AND seq > after_seq AND seq <= until_seq
    ORDER BY seq;
END $$;


--
-- Name: head(text); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.head(thread_id text) RETURNS SETOF text
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
    RETURN QUERY SELECT head FROM everthread.threads WHERE id = thread_id;
END $$;


--
-- Name: renew(text, interval, boolean); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.renew(replica text, term interval, missed boolean, OUT admitted bigint, OUT present text[]) RETURNS record
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: stems(text[]); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.stems(words text[]) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT
    AS $$
    SELECT ARRAY(SELECT DISTINCT stem FROM unnest(words) word, unnest(ts_lexize('everthread.stemmer', word)) stem)
$$;


--
-- Name: sweep(text, bigint); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.sweep(replica text, now_micros bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: text_at(bytea, jsonb); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.text_at(payload bytea, span jsonb) RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT convert_from(everthread.bytes_at(payload, span), 'UTF8')
$$;


--
-- Name: unattended(text, bigint); Type: FUNCTION; Schema: everthread; Owner: -
--

CREATE FUNCTION everthread.unattended(replica text, at_most bigint) RETURNS TABLE(head text, id text)
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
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


--
-- Name: stemmer; Type: TEXT SEARCH DICTIONARY; Schema: everthread; Owner: -
--

CREATE TEXT SEARCH DICTIONARY everthread.stemmer (
    TEMPLATE = pg_catalog.snowball,
    language = 'english' );




--
-- Name: entries; Type: TABLE; Schema: everthread; Owner: -
--

CREATE TABLE everthread.entries (
    thread bigint NOT NULL,
    seq bigint NOT NULL,
    depth bigint,
    silent boolean NOT NULL,
    body text NOT NULL
);


--
-- Name: files; Type: TABLE; Schema: everthread; Owner: -
--

CREATE TABLE everthread.files (
    thread bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    mime_type bytea NOT NULL,
    bytes bytea NOT NULL
);
ALTER TABLE ONLY everthread.files ALTER COLUMN bytes SET STORAGE EXTERNAL;


--
-- Name: format; Type: TABLE; Schema: everthread; Owner: -
--

CREATE TABLE everthread.format (
    version integer NOT NULL
);


--
-- Name: items; Type: TABLE; Schema: everthread; Owner: -
--

CREATE TABLE everthread.items (
    thread bigint NOT NULL,
    shelf text NOT NULL COLLATE pg_catalog."C",
    key bytea NOT NULL,
    value text NOT NULL
);


--
-- Name: replicas; Type: TABLE; Schema: everthread; Owner: -
--

CREATE TABLE everthread.replicas (
    id text NOT NULL COLLATE pg_catalog."C",
    admission bigint NOT NULL,
    lease interval NOT NULL,
    renewed_at timestamp with time zone NOT NULL,
    steady_since timestamp with time zone NOT NULL
);


--
-- Name: lapsed; Type: VIEW; Schema: everthread; Owner: -
--

CREATE VIEW everthread.lapsed AS
 SELECT witness.id AS witness,
    other.id,
    other.lease,
    other.renewed_at
   FROM everthread.replicas witness,
    everthread.replicas other
  WHERE (((witness.renewed_at + (witness.lease / (2)::double precision)) > now()) AND ((GREATEST(other.renewed_at, witness.steady_since) + other.lease) < now()));


--
-- Name: letters; Type: TABLE; Schema: everthread; Owner: -
--

CREATE TABLE everthread.letters (
    recipient text NOT NULL COLLATE pg_catalog."C",
    id bigint NOT NULL,
    body bytea NOT NULL
)
WITH (toast_tuple_target='8160', vacuum_truncate='false');


--
-- Name: letters_id_seq; Type: SEQUENCE; Schema: everthread; Owner: -
--

ALTER TABLE everthread.letters ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME everthread.letters_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: memories; Type: TABLE; Schema: everthread; Owner: -
--

CREATE TABLE everthread.memories (
    pk bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    "user" text COLLATE pg_catalog."C",
    identity text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    updated_at bigint NOT NULL,
    tags text[] NOT NULL,
    words text[] COLLATE pg_catalog."C",
    body text NOT NULL,
    embedded_by text,
    embedding real[]
);


--
-- Name: memories_pk_seq; Type: SEQUENCE; Schema: everthread; Owner: -
--

ALTER TABLE everthread.memories ALTER COLUMN pk ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME everthread.memories_pk_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: receipts; Type: TABLE; Schema: everthread; Owner: -
--

CREATE TABLE everthread.receipts (
    process text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    written_at timestamp with time zone NOT NULL,
    failures text[]
)
WITH (fillfactor='20');


--
-- Name: replicas_admission_seq; Type: SEQUENCE; Schema: everthread; Owner: -
--

ALTER TABLE everthread.replicas ALTER COLUMN admission ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME everthread.replicas_admission_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: shared; Type: TABLE; Schema: everthread; Owner: -
--

CREATE TABLE everthread.shared (
    shelf text NOT NULL COLLATE pg_catalog."C",
    scope bytea NOT NULL,
    name bytea NOT NULL,
    expires_at bigint,
    value text NOT NULL
);


--
-- Name: threads; Type: TABLE; Schema: everthread; Owner: -
--

CREATE TABLE everthread.threads (
    pk bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    owner text NOT NULL COLLATE pg_catalog."C",
    parent text COLLATE pg_catalog."C",
    revision text NOT NULL,
    agent text COLLATE pg_catalog."C",
    active_at bigint NOT NULL,
    phase text NOT NULL,
    tags text NOT NULL,
    search text NOT NULL,
    holder text COLLATE pg_catalog."C",
    wake_at bigint,
    audiences text[] COLLATE pg_catalog."C",
    head text NOT NULL
)
WITH (toast_tuple_target='8160', autovacuum_vacuum_scale_factor='0.02');


--
-- Name: threads_pk_seq; Type: SEQUENCE; Schema: everthread; Owner: -
--

ALTER TABLE everthread.threads ALTER COLUMN pk ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME everthread.threads_pk_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Data for Name: entries; Type: TABLE DATA; Schema: everthread; Owner: -
--

INSERT INTO everthread.entries VALUES (1, 1, NULL, false, '{"seq":1,"at":1798269082705632,"record":{"run_started":{"run":"01a2b130-9c51-7237-bb26-010190823375","route":"/chat#agent"}}}');
INSERT INTO everthread.entries VALUES (1, 2, 0, false, '{"seq":2,"at":1798269082705633,"record":{"message":{"id":"01a2b130-9c50-75bf-a1c8-a73439da2e33","role":"user","parts":[{"text":"<script 1>"}]}}}');
INSERT INTO everthread.entries VALUES (1, 3, 0, false, '{"seq":3,"at":1798269082726118,"record":{"message":{"id":"6bc61ba7-de6a-8643-8d88-9a871f4f145f","role":"assistant","parts":[{"call":{"id":"call-3","name":"task","arguments":"{\"subagent\":\"clerk\",\"input\":\"<script 0>\"}"}}],"reply":{"provider":"mock","model":"m","started_at":1798269082720118,"finish":"complete","usage":{"input":10,"output":5}}}}}');
INSERT INTO everthread.entries VALUES (1, 4, NULL, false, '{"seq":4,"at":1798269082732438,"record":{"call_started":{"call":"call-3","tool":"task","notes":{"started_at":1798269082732414,"look":{"icon":"agent","label":"Asking clerk"},"delegation":{"lane":{"call":"call-3","message":"6bc61ba7-de6a-8643-8d88-9a871f4f145f","subagent":"clerk","route_id":"/chat/subagents/clerk","depth":1},"description":"Looks."}}}}}');
INSERT INTO everthread.entries VALUES (1, 5, 1, false, '{"seq":5,"at":1798269082732439,"lane":{"call":"call-3","message":"6bc61ba7-de6a-8643-8d88-9a871f4f145f","subagent":"clerk","route_id":"/chat/subagents/clerk","depth":1},"record":{"message":{"id":"01a2b130-9c6c-7480-be93-ea3c80291ae1","role":"user","parts":[{"text":"<script 0>"}]}}}');
INSERT INTO everthread.entries VALUES (1, 6, 0, false, '{"seq":6,"at":1798269082741475,"record":{"message":{"id":"01a2b130-9c75-71cf-9dbb-bb529c5bc28d","role":"tool","parts":[{"text":"subagent_failed: mock/m: no such model"}],"result":{"call":"call-3","tool":"task","status":"failed","notes":{"started_at":1798269082732414,"look":{"icon":"agent","label":"Asking clerk"},"delegation":{"lane":{"call":"call-3","message":"6bc61ba7-de6a-8643-8d88-9a871f4f145f","subagent":"clerk","route_id":"/chat/subagents/clerk","depth":1},"description":"Looks."}}}}}}');
INSERT INTO everthread.entries VALUES (1, 7, 0, false, '{"seq":7,"at":1798269082750939,"record":{"message":{"id":"ed8ba71c-167c-8b6f-82c1-8a701345d204","role":"assistant","parts":[{"text":"First."}],"reply":{"provider":"mock","model":"m","started_at":1798269082743449,"finish":"complete","usage":{"input":10,"output":5}}}}}');
INSERT INTO everthread.entries VALUES (1, 8, NULL, false, '{"seq":8,"at":1798269082750940,"record":{"run_ended":{"run":"01a2b130-9c51-7237-bb26-010190823375","outcome":"completed"}}}');
INSERT INTO everthread.entries VALUES (1, 9, NULL, false, '{"seq":9,"at":1798269082757346,"record":{"run_started":{"run":"01a2b130-9c85-70a0-9912-e3a67ea8b295","route":"/chat#agent"}}}');
INSERT INTO everthread.entries VALUES (1, 10, 0, false, '{"seq":10,"at":1798269082757347,"record":{"message":{"id":"01a2b130-9c84-7002-8fc6-a4d41987767e","role":"user","parts":[{"text":"<script 0>"}]}}}');
INSERT INTO everthread.entries VALUES (1, 11, NULL, false, '{"seq":11,"at":1798269082768335,"record":{"run_ended":{"run":"01a2b130-9c85-70a0-9912-e3a67ea8b295","outcome":{"failed":{"cause":"model","message":"mock/m: no such model"}}}}}');
INSERT INTO everthread.entries VALUES (1, 12, NULL, false, '{"seq":12,"at":1798269082779146,"record":{"run_started":{"run":"01a2b130-9c9b-70cb-9afa-08f9398c51d4","route":"/chat#agent"}}}');
INSERT INTO everthread.entries VALUES (1, 13, 0, false, '{"seq":13,"at":1798269082779147,"record":{"message":{"id":"01a2b130-9c99-7142-a3ae-4b649c6bb650","role":"user","parts":[{"text":"<script 2>"}]}}}');
INSERT INTO everthread.entries VALUES (1, 14, 0, false, '{"seq":14,"at":1798269082801636,"record":{"message":{"id":"19cbaa94-52eb-8d94-8545-80f79aaf3939","role":"assistant","parts":[{"text":"So "}],"reply":{"provider":"mock","model":"m","started_at":1798269082786756,"finish":"cancelled"}}}}');
INSERT INTO everthread.entries VALUES (1, 15, NULL, false, '{"seq":15,"at":1798269082801637,"record":{"run_ended":{"run":"01a2b130-9c9b-70cb-9afa-08f9398c51d4","outcome":"cancelled"}}}');
INSERT INTO everthread.entries VALUES (1, 16, NULL, false, '{"seq":16,"at":1798269082806920,"record":{"run_started":{"run":"01a2b130-9cb6-72ab-9d86-0b6d9255c6dd","route":"/chat#agent"}}}');
INSERT INTO everthread.entries VALUES (1, 17, 0, false, '{"seq":17,"at":1798269082806921,"record":{"message":{"id":"01a2b130-9cb5-744a-9558-3c70112a26d1","role":"user","parts":[{"text":"<script 3>"}]}}}');
INSERT INTO everthread.entries VALUES (1, 18, 0, false, '{"seq":18,"at":1798269082821758,"record":{"message":{"id":"641082c5-46de-857a-852b-a3c08cd6579b","role":"assistant","parts":[{"call":{"id":"call-4","name":"gated","arguments":"{\"label\":\"long ago\"}"}}],"reply":{"provider":"mock","model":"m","started_at":1798269082810530,"finish":"complete","usage":{"input":10,"output":5}}}}}');
INSERT INTO everthread.entries VALUES (1, 19, NULL, false, '{"seq":19,"at":1798269082824165,"record":{"prompted":{"id":"perm-01a2b130-9cc8-7603-8b86-d718907dd1d7","call":"call-4","subject":{"tool":{"name":"gated","args_preview":"{\"label\":\"long ago\"}"}},"rule":{"key":"tool","pattern":"gated"},"offers_always":false,"by":["staff"],"asked_at":1798269082824165}}}');
INSERT INTO everthread.entries VALUES (1, 20, NULL, false, '{"seq":20,"at":1798269082824166,"record":{"run_ended":{"run":"01a2b130-9cb6-72ab-9d86-0b6d9255c6dd","outcome":{"parked":"input"}}}}');
INSERT INTO everthread.entries VALUES (1, 21, NULL, false, '{"seq":21,"at":1798269082846277,"record":{"run_started":{"run":"01a2b130-9ce5-7713-91f1-76c90c912445","route":"/chat#agent","resumes":true}}}');
INSERT INTO everthread.entries VALUES (1, 22, NULL, false, '{"seq":22,"at":1798269082846278,"record":{"decided":{"call":"call-4","subject":{"tool":{"name":"gated","args_preview":"{\"label\":\"long ago\"}"}},"answer":{"prompt":"perm-01a2b130-9cc8-7603-8b86-d718907dd1d7","choice":"once"},"by":{"user":"sam"},"at":1798269082846276,"as_approver":true}}}');
INSERT INTO everthread.entries VALUES (1, 23, NULL, false, '{"seq":23,"at":1798269082857832,"record":{"call_started":{"call":"call-4","tool":"gated","notes":{"started_at":1798269082857792,"decisions":[{"call":"call-4","subject":{"tool":{"name":"gated","args_preview":"{\"label\":\"long ago\"}"}},"answer":{"prompt":"perm-01a2b130-9cc8-7603-8b86-d718907dd1d7","choice":"once"},"by":{"user":"sam"},"at":1798269082846276,"as_approver":true}]}}}}');
INSERT INTO everthread.entries VALUES (1, 24, 0, false, '{"seq":24,"at":1798269082866127,"record":{"message":{"id":"01a2b130-9cf2-7385-844a-79e5ed707727","role":"tool","parts":[{"text":"did long ago"}],"result":{"call":"call-4","tool":"gated","status":"completed","notes":{"started_at":1798269082857792,"decisions":[{"call":"call-4","subject":{"tool":{"name":"gated","args_preview":"{\"label\":\"long ago\"}"}},"answer":{"prompt":"perm-01a2b130-9cc8-7603-8b86-d718907dd1d7","choice":"once"},"by":{"user":"sam"},"at":1798269082846276,"as_approver":true}]}}}}}');
INSERT INTO everthread.entries VALUES (1, 25, 0, false, '{"seq":25,"at":1798269082880996,"record":{"message":{"id":"aac2c277-246e-82ef-b5ef-dc7114068891","role":"assistant","parts":[{"text":"Last."}],"reply":{"provider":"mock","model":"m","started_at":1798269082868306,"finish":"complete","usage":{"input":10,"output":5}}}}}');
INSERT INTO everthread.entries VALUES (1, 26, NULL, false, '{"seq":26,"at":1798269082880997,"record":{"run_ended":{"run":"01a2b130-9ce5-7713-91f1-76c90c912445","outcome":"completed"}}}');
INSERT INTO everthread.entries VALUES (2, 1, NULL, false, '{"seq":1,"at":1798269082923197,"record":{"run_started":{"run":"01a2b130-9d2b-72a9-93a8-31289cf3d7cf","route":"/catch#workflow","input":{}}}}');
INSERT INTO everthread.entries VALUES (2, 2, NULL, false, '{"seq":2,"at":1798269083016812,"lane":{"call":"workflow-01a2b130-9d2b-72a9-93a8-31289cf3d7cf","message":"workflow-01a2b130-9d2b-72a9-93a8-31289cf3d7cf","subagent":"catch","route_id":"/catch","depth":0},"record":{"journaled":{"name":"tools.work","hash":"0da397bdf07b8b6bcceea4b9","answer":{"Ok":"call_01a2b1309d88776ba39bdc4aaf54b559"}}}}');
INSERT INTO everthread.entries VALUES (2, 3, 0, false, '{"seq":3,"at":1798269083016813,"lane":{"call":"workflow-01a2b130-9d2b-72a9-93a8-31289cf3d7cf","message":"workflow-01a2b130-9d2b-72a9-93a8-31289cf3d7cf","subagent":"catch","route_id":"/catch","depth":0},"record":{"message":{"id":"01a2b130-9d88-776b-a39b-dc4bdeab5a64","role":"assistant","parts":[{"call":{"id":"call_01a2b1309d88776ba39bdc4aaf54b559","name":"work","arguments":"{\"label\":1}"}}]}}}');
INSERT INTO everthread.entries VALUES (2, 4, 0, false, '{"seq":4,"at":1798269083019795,"lane":{"call":"workflow-01a2b130-9d2b-72a9-93a8-31289cf3d7cf","message":"workflow-01a2b130-9d2b-72a9-93a8-31289cf3d7cf","subagent":"catch","route_id":"/catch","depth":0},"record":{"message":{"id":"01a2b130-9d8b-7282-861c-8edec13ad9c9","role":"tool","parts":[{"text":"Error: Invalid arguments for work: label: 1 is not of type \"string\"\n Please fix your mistakes."}],"result":{"call":"call_01a2b1309d88776ba39bdc4aaf54b559","tool":"work","status":"failed"}}}}');
INSERT INTO everthread.entries VALUES (2, 5, NULL, false, '{"seq":5,"at":1798269083024732,"lane":{"call":"workflow-01a2b130-9d2b-72a9-93a8-31289cf3d7cf","message":"workflow-01a2b130-9d2b-72a9-93a8-31289cf3d7cf","subagent":"catch","route_id":"/catch","depth":0},"record":{"journaled":{"name":"tools.work ended","hash":"call_01a2b1309d88776ba39bdc4aaf54b559","answer":{"Err":"Invalid arguments for work: label: 1 is not of type \"string\""}}}}');
INSERT INTO everthread.entries VALUES (2, 6, NULL, false, '{"seq":6,"at":1798269083032561,"record":{"run_ended":{"run":"01a2b130-9d2b-72a9-93a8-31289cf3d7cf","outcome":"completed","output":"Invalid arguments for work: label: 1 is not of type \"string\""}}}');
INSERT INTO everthread.entries VALUES (3, 1, NULL, false, '{"seq":1,"at":1798269083048477,"record":{"run_started":{"run":"01a2b130-9da8-75c6-86d1-d149001cbff5","route":"/chat#agent"}}}');
INSERT INTO everthread.entries VALUES (3, 2, 0, false, '{"seq":2,"at":1798269083048478,"record":{"message":{"id":"01a2b130-9da1-71ea-93be-c741917c4254","role":"user","parts":[{"text":"<script 4>"}]}}}');
INSERT INTO everthread.entries VALUES (3, 3, 0, false, '{"seq":3,"at":1798269083065546,"record":{"message":{"id":"bd9eb657-cc0b-8817-a7cc-49510145cfcc","role":"assistant","parts":[{"call":{"id":"call-5","name":"gated","arguments":"{\"label\":\"approved\"}"}}],"reply":{"provider":"mock","model":"m","started_at":1798269083056330,"finish":"complete","usage":{"input":10,"output":5}}}}}');
INSERT INTO everthread.entries VALUES (3, 4, NULL, false, '{"seq":4,"at":1798269083072319,"record":{"prompted":{"id":"perm-01a2b130-9dc0-70b3-ada1-b4e4acd6c85f","call":"call-5","subject":{"tool":{"name":"gated","args_preview":"{\"label\":\"approved\"}"}},"rule":{"key":"tool","pattern":"gated"},"offers_always":false,"by":["staff"],"asked_at":1798269083072319}}}');
INSERT INTO everthread.entries VALUES (3, 5, NULL, false, '{"seq":5,"at":1798269083072320,"record":{"run_ended":{"run":"01a2b130-9da8-75c6-86d1-d149001cbff5","outcome":{"parked":"input"}}}}');
INSERT INTO everthread.entries VALUES (3, 4611686018427387905, 0, false, '{"seq":4611686018427387905,"at":1798269083090127,"record":{"message":{"id":"01a2b130-9dd0-73d6-ae24-7f57105f7c66","role":"user","parts":[{"text":"Any news?"}]}}}');
INSERT INTO everthread.entries VALUES (4, 1, NULL, false, '{"seq":1,"at":1798269083131495,"record":{"run_started":{"run":"01a2b130-9dfb-73d4-a972-96c642018895","route":"/nap#workflow","input":{"n":7}}}}');
INSERT INTO everthread.entries VALUES (4, 2, NULL, false, '{"seq":2,"at":1798269083152596,"lane":{"call":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","message":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","subagent":"nap","route_id":"/nap","depth":0},"record":{"journaled":{"name":"tools.work","hash":"98d9f344e46af10020444f4e","answer":{"Ok":"call_01a2b1309e107152a8650283d460d029"}}}}');
INSERT INTO everthread.entries VALUES (4, 3, 0, false, '{"seq":3,"at":1798269083152597,"lane":{"call":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","message":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","subagent":"nap","route_id":"/nap","depth":0},"record":{"message":{"id":"01a2b130-9e10-7152-a865-0284f2ec6bac","role":"assistant","parts":[{"call":{"id":"call_01a2b1309e107152a8650283d460d029","name":"work","arguments":"{\"label\":\"before the nap\"}"}}]}}}');
INSERT INTO everthread.entries VALUES (4, 4, NULL, false, '{"seq":4,"at":1798269083156367,"lane":{"call":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","message":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","subagent":"nap","route_id":"/nap","depth":0},"record":{"call_started":{"call":"call_01a2b1309e107152a8650283d460d029","tool":"work","notes":{"started_at":1798269083156339}}}}');
INSERT INTO everthread.entries VALUES (4, 5, 0, false, '{"seq":5,"at":1798269083162949,"lane":{"call":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","message":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","subagent":"nap","route_id":"/nap","depth":0},"record":{"message":{"id":"01a2b130-9e1a-757f-850c-190e7d3d62fe","role":"tool","parts":[{"text":"did before the nap"}],"result":{"call":"call_01a2b1309e107152a8650283d460d029","tool":"work","status":"completed","notes":{"started_at":1798269083156339}}}}}');
INSERT INTO everthread.entries VALUES (4, 6, NULL, false, '{"seq":6,"at":1798269083164506,"lane":{"call":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","message":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","subagent":"nap","route_id":"/nap","depth":0},"record":{"journaled":{"name":"tools.work ended","hash":"call_01a2b1309e107152a8650283d460d029","answer":{"Ok":"did before the nap"}}}}');
INSERT INTO everthread.entries VALUES (4, 7, NULL, false, '{"seq":7,"at":1798269083169190,"lane":{"call":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","message":"workflow-01a2b130-9dfb-73d4-a972-96c642018895","subagent":"nap","route_id":"/nap","depth":0},"record":{"journaled":{"name":"sleep","hash":"e1a45931767944790fbbeefb","answer":{"Ok":1798269103169143}}}}');
INSERT INTO everthread.entries VALUES (5, 1, NULL, false, '{"seq":1,"at":1798269083246053,"record":{"run_started":{"run":"01a2b130-9e6e-7628-9009-3c9d9c07a855","route":"/chat#agent"}}}');
INSERT INTO everthread.entries VALUES (5, 2, 0, false, '{"seq":2,"at":1798269083246054,"record":{"message":{"id":"01a2b130-9e6c-7051-8b6e-08a07df10a3c","role":"user","parts":[{"text":"<script 5>"}]}}}');


--
-- Data for Name: files; Type: TABLE DATA; Schema: everthread; Owner: -
--



--
-- Data for Name: format; Type: TABLE DATA; Schema: everthread; Owner: -
--

INSERT INTO everthread.format VALUES (1);


--
-- Data for Name: items; Type: TABLE DATA; Schema: everthread; Owner: -
--

INSERT INTO everthread.items VALUES (1, 'effect', '\x63616c6c5f3031613262313330396465343731313738373339643934353036386461313037', '{"call":{"id":"call_01a2b1309de471178739d945068da107","name":"work","arguments":"{\"label\":\"reminder\"}"},"route":"/chat#agent","created_at":1798269083108470,"due_at":1798269103108470,"attempts":0}');


--
-- Data for Name: letters; Type: TABLE DATA; Schema: everthread; Owner: -
--



--
-- Data for Name: memories; Type: TABLE DATA; Schema: everthread; Owner: -
--



--
-- Data for Name: receipts; Type: TABLE DATA; Schema: everthread; Owner: -
--

INSERT INTO everthread.receipts VALUES ('01a2b130-9bea-71f2-85f6-bc6fd7f2d0a5', 35, '2026-12-26 07:11:23.246719+00', NULL);


--
-- Data for Name: replicas; Type: TABLE DATA; Schema: everthread; Owner: -
--

INSERT INTO everthread.replicas OVERRIDING SYSTEM VALUE VALUES ('01a2b130-9bea-71f2-85f6-bc6fd7f2d0a5', 1, '00:00:01', '2026-12-26 07:11:23.204819+00', '2026-12-26 07:11:22.670944+00');


--
-- Data for Name: shared; Type: TABLE DATA; Schema: everthread; Owner: -
--



--
-- Data for Name: threads; Type: TABLE DATA; Schema: everthread; Owner: -
--

INSERT INTO everthread.threads VALUES (2, 'ÄRGER-1', 1798269082923195, 'bob', NULL, '01a2b130-9d98-7181-abac-ab350e03b2b6', 'catch', 1798269083032562, 'idle', '', 'ärger-1
', NULL, NULL, NULL, '{"id":"ÄRGER-1","revision":"01a2b130-9d98-7181-abac-ab350e03b2b6","owner":{"id":"bob"},"created_at":1798269082923195,"updated_at":1798269083032562,"last_seq":6,"route":"/catch#workflow","routes":["/catch#workflow"],"state":{"settled":"completed"},"since":1798269083032562}');
INSERT INTO everthread.threads VALUES (3, 'parked', 1798269083048475, 'alice', NULL, '01a2b130-9dd2-73ca-9f91-c577fee6f330', 'chat', 1798269083090127, 'parked', '', 'parked
<script 4>
<script 4>', NULL, NULL, '{role:staff}', '{"id":"parked","revision":"01a2b130-9dd2-73ca-9f91-c577fee6f330","owner":{"id":"alice"},"created_at":1798269083048475,"updated_at":1798269083090127,"last_seq":5,"usage":{"input":10,"output":5},"route":"/chat#agent","routes":["/chat#agent"],"state":{"settled":{"parked":"input"}},"prompts":[{"id":"perm-01a2b130-9dc0-70b3-ada1-b4e4acd6c85f","call":"call-5","subject":{"tool":{"name":"gated","args_preview":"{\"label\":\"approved\"}"}},"rule":{"key":"tool","pattern":"gated"},"offers_always":false,"by":["staff"],"asked_at":1798269083072319}],"has_parked":true,"since":1798269083072321,"inbox":{"waiting":1,"used":1},"opening":{"at":1798269083048478,"text":"<script 4>"},"preview":{"at":1798269083048478,"text":"<script 4>"}}');
INSERT INTO everthread.threads VALUES (1, 'past', 1798269082705630, 'alice', NULL, '01a2b130-9de4-7117-8739-d944b50069a9', 'chat', 1798269082880998, 'idle', '', 'past
<script 1>
last.', NULL, 1798269103108470, NULL, '{"id":"past","revision":"01a2b130-9de4-7117-8739-d944b50069a9","owner":{"id":"alice"},"created_at":1798269082705630,"updated_at":1798269082880998,"last_seq":26,"usage":{"input":40,"output":20},"route":"/chat#agent","routes":["/chat#agent"],"state":{"settled":"completed"},"has_parked":true,"since":1798269082880998,"next_effect":1798269103108470,"opening":{"at":1798269082705633,"text":"<script 1>"},"preview":{"at":1798269082880996,"text":"Last."}}');
INSERT INTO everthread.threads VALUES (4, 'napping', 1798269083131493, 'alice', NULL, '01a2b130-9e4d-7052-9b41-c3281876739f', 'nap', 1798269083169190, 'running', '', 'napping
', NULL, 1798269103169143, NULL, '{"id":"napping","revision":"01a2b130-9e4d-7052-9b41-c3281876739f","owner":{"id":"alice"},"created_at":1798269083131493,"updated_at":1798269083169190,"last_seq":7,"route":"/nap#workflow","routes":["/nap#workflow"],"state":{"running":{"id":"01a2b130-9dfb-73d4-a972-96c642018895","route":"/nap#workflow","trigger":"input","anchor":0,"lease":null,"sleeps_until":1798269103169143}},"since":1798269083131494,"watchers":{"01a2b130-9bea-71f2-85f6-bc6fd7f2d0a5":"01a2b130-9dfb-73d4-a972-96c5591e217e"}}');
INSERT INTO everthread.threads VALUES (5, 'cut off', 1798269083246051, 'alice', NULL, '01a2b130-9e6e-7628-9009-3c9c1413e5d8', 'chat', 1798269083246054, 'running', '', 'cut off
<script 5>
<script 5>', '01a2b130-9bea-71f2-85f6-bc6fd7f2d0a5', NULL, NULL, '{"id":"cut off","revision":"01a2b130-9e6e-7628-9009-3c9c1413e5d8","owner":{"id":"alice"},"created_at":1798269083246051,"updated_at":1798269083246054,"last_seq":2,"route":"/chat#agent","routes":["/chat#agent"],"state":{"running":{"id":"01a2b130-9e6e-7628-9009-3c9d9c07a855","route":"/chat#agent","trigger":"input","anchor":0,"lease":{"replica":"01a2b130-9bea-71f2-85f6-bc6fd7f2d0a5","fence":"01a2b130-9e6e-7628-9009-3c9eae7918a9"}}},"since":1798269083246052,"opening":{"at":1798269083246054,"text":"<script 5>"},"preview":{"at":1798269083246054,"text":"<script 5>"},"watchers":{"01a2b130-9bea-71f2-85f6-bc6fd7f2d0a5":"01a2b130-9e6e-7628-9009-3c9c1413e5d8"}}');


--
-- Name: letters_id_seq; Type: SEQUENCE SET; Schema: everthread; Owner: -
--

SELECT pg_catalog.setval('everthread.letters_id_seq', 1, false);


--
-- Name: memories_pk_seq; Type: SEQUENCE SET; Schema: everthread; Owner: -
--

SELECT pg_catalog.setval('everthread.memories_pk_seq', 1, false);


--
-- Name: replicas_admission_seq; Type: SEQUENCE SET; Schema: everthread; Owner: -
--

SELECT pg_catalog.setval('everthread.replicas_admission_seq', 1, true);


--
-- Name: threads_pk_seq; Type: SEQUENCE SET; Schema: everthread; Owner: -
--

SELECT pg_catalog.setval('everthread.threads_pk_seq', 5, true);


--
-- Name: entries entries_pkey; Type: CONSTRAINT; Schema: everthread; Owner: -
--

ALTER TABLE ONLY everthread.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (thread, seq);


--
-- Name: files files_pkey; Type: CONSTRAINT; Schema: everthread; Owner: -
--

ALTER TABLE ONLY everthread.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (thread, path);


--
-- Name: letters letters_pkey; Type: CONSTRAINT; Schema: everthread; Owner: -
--

ALTER TABLE ONLY everthread.letters
    ADD CONSTRAINT letters_pkey PRIMARY KEY (recipient, id);


--
-- Name: memories memories_id_key; Type: CONSTRAINT; Schema: everthread; Owner: -
--

ALTER TABLE ONLY everthread.memories
    ADD CONSTRAINT memories_id_key UNIQUE (id);


--
-- Name: memories memories_pkey; Type: CONSTRAINT; Schema: everthread; Owner: -
--

ALTER TABLE ONLY everthread.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (pk);


--
-- Name: receipts receipts_pkey; Type: CONSTRAINT; Schema: everthread; Owner: -
--

ALTER TABLE ONLY everthread.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (process);


--
-- Name: replicas replicas_pkey; Type: CONSTRAINT; Schema: everthread; Owner: -
--

ALTER TABLE ONLY everthread.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);


--
-- Name: threads threads_pkey; Type: CONSTRAINT; Schema: everthread; Owner: -
--

ALTER TABLE ONLY everthread.threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (id);


--
-- Name: items_by_key; Type: INDEX; Schema: everthread; Owner: -
--

CREATE UNIQUE INDEX items_by_key ON everthread.items USING btree (thread, shelf, sha256(key));


--
-- Name: memories_active; Type: INDEX; Schema: everthread; Owner: -
--

CREATE UNIQUE INDEX memories_active ON everthread.memories USING btree (namespace, identity) WHERE (status = 'active'::text);


--
-- Name: memories_by_namespace; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX memories_by_namespace ON everthread.memories USING btree (namespace, status, updated_at);


--
-- Name: memories_by_status; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX memories_by_status ON everthread.memories USING btree (status, updated_at);


--
-- Name: memories_by_user; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX memories_by_user ON everthread.memories USING btree ("user", status, updated_at);


--
-- Name: memories_by_word; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX memories_by_word ON everthread.memories USING gin (words) WHERE (words IS NOT NULL);


--
-- Name: shared_by_expiry; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX shared_by_expiry ON everthread.shared USING btree (expires_at) WHERE (expires_at IS NOT NULL);


--
-- Name: shared_by_key; Type: INDEX; Schema: everthread; Owner: -
--

CREATE UNIQUE INDEX shared_by_key ON everthread.shared USING btree (shelf, sha256(scope), sha256(name));


--
-- Name: threads_by_activity; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX threads_by_activity ON everthread.threads USING btree (active_at) WHERE (agent IS NOT NULL);


--
-- Name: threads_by_agent; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX threads_by_agent ON everthread.threads USING btree (agent, active_at) WHERE (agent IS NOT NULL);


--
-- Name: threads_by_audience; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX threads_by_audience ON everthread.threads USING gin (audiences) WHERE (audiences IS NOT NULL);


--
-- Name: threads_by_holder; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX threads_by_holder ON everthread.threads USING btree (holder) WHERE (holder IS NOT NULL);


--
-- Name: threads_by_owner; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX threads_by_owner ON everthread.threads USING btree (owner, active_at) WHERE (agent IS NOT NULL);


--
-- Name: threads_by_parent; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX threads_by_parent ON everthread.threads USING btree (parent) WHERE (parent IS NOT NULL);


--
-- Name: threads_by_wake_at; Type: INDEX; Schema: everthread; Owner: -
--

CREATE INDEX threads_by_wake_at ON everthread.threads USING btree (wake_at) WHERE (wake_at IS NOT NULL);


--
-- PostgreSQL database dump complete
--


