-- A commit is one statement, so that no lock is held while the database waits for a replica.

-- Carries out one batch, as `steps.rs` writes it. A precondition that does not hold raises ET001.
CREATE FUNCTION everthread.apply_batch(process text, steps jsonb, payload bytea) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    step jsonb;
    thread_id text;
    thread_pk bigint;
    memory_pk bigint;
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
                head = everthread.text_at(payload, step -> 'head'),
                title_words = step ->> 'title_words',
                last_seq = (step ->> 'last_seq')::bigint
            WHERE id = thread_id AND revision = step ->> 'base'
            RETURNING pk INTO thread_pk;
        WHEN 'put_entry' THEN
            INSERT INTO everthread.entries VALUES (
                thread_pk, (step ->> 'seq')::bigint, (step ->> 'depth')::bigint, (step ->> 'silent')::boolean,
                everthread.text_at(payload, step -> 'body')
            ) ON CONFLICT (thread, seq) DO UPDATE
                SET depth = excluded.depth, silent = excluded.silent, body = excluded.body;
        WHEN 'put_run' THEN
            INSERT INTO everthread.runs VALUES (
                step ->> 'id', thread_id, step ->> 'owner', (step ->> 'created_at')::bigint, step ->> 'route',
                step ->> 'status', (step ->> 'answer')::bigint, everthread.text_at(payload, step -> 'body'),
                step ->> 'tenant'
            ) ON CONFLICT (id) DO UPDATE
                SET route = excluded.route, status = excluded.status, answer = excluded.answer, body = excluded.body;
        WHEN 'charge' THEN
            INSERT INTO everthread.ledger_new VALUES (
                (step ->> 'at')::bigint, step ->> 'tenant', step ->> 'owner', step ->> 'agent', step ->> 'model',
                (step #>> '{counts,0}')::bigint, (step #>> '{counts,1}')::bigint, (step #>> '{counts,2}')::bigint,
                (step #>> '{counts,3}')::bigint, (step #>> '{counts,4}')::bigint, (step #>> '{counts,5}')::bigint,
                (step ->> 'cost')::double precision
            );
        WHEN 'create_thread' THEN
            thread_id := step ->> 'id';
            INSERT INTO everthread.threads (
                id, created_at, owner, parent, revision, agent, active_at, phase, tags, search, holder, wake_at, head,
                tenant, title_words, last_seq
            ) VALUES (
                thread_id, (step ->> 'created_at')::bigint, step ->> 'owner', step ->> 'parent', step ->> 'revision',
                step ->> 'agent', (step ->> 'active_at')::bigint, step ->> 'phase', step ->> 'tags',
                step ->> 'search', step ->> 'holder', (step ->> 'wake_at')::bigint,
                everthread.text_at(payload, step -> 'head'), step ->> 'tenant', step ->> 'title_words',
                (step ->> 'last_seq')::bigint
            ) ON CONFLICT (id) DO NOTHING
            RETURNING pk INTO thread_pk;
        WHEN 'post' THEN
            INSERT INTO everthread.letters (recipient, body)
            SELECT id, everthread.bytes_at(payload, step -> 'body') FROM everthread.replicas
            WHERE coalesce(id = step ->> 'to', id <> process);
        WHEN 'set_audiences' THEN
            DELETE FROM everthread.audiences WHERE thread = thread_id;
            INSERT INTO everthread.audiences
            SELECT thread_id, audience, (step ->> 'since')::bigint, thread_pk
            FROM jsonb_array_elements_text(step -> 'audiences') audience;
        WHEN 'remove_entries' THEN
            DELETE FROM everthread.entries
            WHERE thread = thread_pk AND seq BETWEEN (step ->> 'from')::bigint AND (step ->> 'until')::bigint;
            DELETE FROM everthread.message_words
            WHERE thread = thread_id AND seq BETWEEN (step ->> 'from')::bigint AND (step ->> 'until')::bigint;
        WHEN 'put_words' THEN
            INSERT INTO everthread.message_words
            SELECT thread_id, seq, everthread.text_at(payload, step -> 'words') FROM everthread.entries
            WHERE thread = thread_pk AND seq = (step ->> 'seq')::bigint
            ON CONFLICT (thread, seq) DO UPDATE SET words = excluded.words;
        WHEN 'index_thread' THEN
            -- The lock on the thread's row orders this with every other change to the thread.
            UPDATE everthread.threads SET indexed_seq = (step ->> 'until')::bigint
            WHERE id = step ->> 'id' AND created_at = (step ->> 'created_at')::bigint
                AND indexed_seq < (step ->> 'until')::bigint AND last_seq >= (step ->> 'until')::bigint
            RETURNING id, pk INTO thread_id, thread_pk;
        WHEN 'add_words' THEN
            INSERT INTO everthread.message_words
            SELECT thread_id, seq, everthread.text_at(payload, step -> 'words') FROM everthread.entries
            WHERE thread = thread_pk AND seq = (step ->> 'seq')::bigint
            ON CONFLICT DO NOTHING;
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
                everthread.bytes_at(payload, step -> 'bytes'), step ->> 'version'
            ) ON CONFLICT (thread, path) DO UPDATE
                SET mime_type = excluded.mime_type, bytes = excluded.bytes, version = excluded.version;
        WHEN 'remove_file' THEN
            DELETE FROM everthread.files WHERE thread = thread_pk AND path = step ->> 'path';
        WHEN 'copy' THEN
            INSERT INTO everthread.items
            SELECT thread_pk, shelf, key, value FROM everthread.items
            WHERE thread = (SELECT pk FROM everthread.threads WHERE id = step ->> 'source')
                AND shelf = ANY ((step ->> 'shelves')::text[])
            ON CONFLICT (thread, shelf, sha256(key)) DO UPDATE SET value = excluded.value;
            INSERT INTO everthread.files
            SELECT thread_pk, path, mime_type, bytes, step ->> 'version' FROM everthread.files
            WHERE thread = (SELECT pk FROM everthread.threads WHERE id = step ->> 'source')
            ON CONFLICT (thread, path) DO UPDATE
                SET mime_type = excluded.mime_type, bytes = excluded.bytes, version = excluded.version;
        WHEN 'put_decision' THEN
            DELETE FROM everthread.decisions WHERE interrupt = step ->> 'interrupt';
            INSERT INTO everthread.decisions VALUES (
                step ->> 'interrupt', step ->> 'thread', (step ->> 'orphaned')::boolean, step ->> 'tenant',
                step ->> 'owner', step ->> 'answerer', step ->> 'call', (step ->> 'at')::bigint,
                (step ->> 'for_approvers')::boolean, step ->> 'outcome', everthread.text_at(payload, step -> 'body'),
                everthread.text_at(payload, nullif(step -> 'content', 'null')), step ->> 'tenant_name'
            );
        WHEN 'set_outcome' THEN
            UPDATE everthread.decisions SET outcome = step ->> 'outcome'
            WHERE thread = thread_id AND call = step ->> 'call' AND NOT orphaned;
        WHEN 'forget_decisions' THEN
            DELETE FROM everthread.decisions WHERE owner = step ->> 'owner' AND tenant = step ->> 'tenant' AND orphaned;
        WHEN 'expire_decisions' THEN
            DELETE FROM everthread.decisions WHERE orphaned AND at < (step ->> 'before')::bigint;
        WHEN 'move_decisions' THEN
            UPDATE everthread.decisions SET tenant = step ->> 'to', tenant_name = step ->> 'tenant_name'
            WHERE owner = step ->> 'owner' AND tenant = step ->> 'tenant';
        WHEN 'put_feedback' THEN
            INSERT INTO everthread.feedback VALUES (
                thread_id, step ->> 'message', step ->> 'tenant', step ->> 'owner', (step ->> 'at')::bigint,
                (step ->> 'score')::bigint, everthread.text_at(payload, step -> 'body')
            ) ON CONFLICT (thread, message) DO UPDATE
                SET at = excluded.at, score = excluded.score, body = excluded.body;
        WHEN 'unlist' THEN
            DELETE FROM everthread.runs WHERE thread = thread_id;
            DELETE FROM everthread.feedback WHERE thread = thread_id;
            DELETE FROM everthread.message_words WHERE thread = thread_id;
        WHEN 'set_tenant' THEN
            UPDATE everthread.threads SET tenant = step ->> 'tenant' WHERE id = thread_id;
            UPDATE everthread.runs SET tenant = step ->> 'tenant' WHERE thread = thread_id;
            UPDATE everthread.decisions SET tenant = step ->> 'tenant', tenant_name = step ->> 'tenant_name'
            WHERE thread = thread_id AND NOT orphaned;
            UPDATE everthread.feedback SET tenant = step ->> 'tenant' WHERE thread = thread_id;
        WHEN 'reassign_charges' THEN
            PERFORM everthread.reassign_charges(
                step #>> '{from,0}', step #>> '{from,1}', step ->> 'tenant', step ->> 'owner'
            );
        WHEN 'purge' THEN
            UPDATE everthread.decisions SET orphaned = TRUE, content = CASE WHEN for_approvers THEN content END
            WHERE thread = thread_id AND NOT orphaned;
            DELETE FROM everthread.feedback WHERE thread = thread_id;
            DELETE FROM everthread.message_words WHERE thread = thread_id;
            DELETE FROM everthread.runs WHERE thread = thread_id;
            DELETE FROM everthread.jobs WHERE thread = thread_id;
            DELETE FROM everthread.audiences WHERE thread = thread_id;
            DELETE FROM everthread.entries WHERE thread = thread_pk;
            DELETE FROM everthread.items WHERE thread = thread_pk;
            DELETE FROM everthread.files WHERE thread = thread_pk;
            DELETE FROM everthread.threads WHERE id = thread_id;
        WHEN 'insert_job' THEN
            INSERT INTO everthread.jobs VALUES (
                step ->> 'id', step ->> 'revision', step ->> 'thread', step ->> 'tenant', step ->> 'owner',
                step ->> 'queue', (step ->> 'failed')::boolean, (step ->> 'due_at')::bigint, step ->> 'holder',
                everthread.text_at(payload, step -> 'body')
            ) ON CONFLICT DO NOTHING;
        WHEN 'update_job' THEN
            UPDATE everthread.jobs SET
                revision = step ->> 'revision',
                tenant = step ->> 'tenant',
                owner = step ->> 'owner',
                failed = (step ->> 'failed')::boolean,
                due_at = (step ->> 'due_at')::bigint,
                holder = step ->> 'holder',
                body = everthread.text_at(payload, step -> 'body')
            WHERE id = step ->> 'id' AND revision = step ->> 'base';
        WHEN 'remove_job' THEN
            DELETE FROM everthread.jobs WHERE id = step ->> 'id' AND revision = step ->> 'revision';
        WHEN 'expect_shared' THEN
            PERFORM FROM everthread.shared
            WHERE shelf = step ->> 'shelf'
                AND sha256(scope) = sha256(everthread.bytes_at(payload, step -> 'scope'))
                AND sha256(name) = sha256(everthread.bytes_at(payload, step -> 'name'))
                AND value = everthread.text_at(payload, step -> 'value')
                AND (expires_at > (step ->> 'now')::bigint) IS NOT FALSE
            FOR UPDATE;
        WHEN 'reserve_shared' THEN
            -- No lock can be taken on a row that is absent, so this makes one. The next step replaces or removes it.
            INSERT INTO everthread.shared AS held VALUES (
                step ->> 'shelf', everthread.bytes_at(payload, step -> 'scope'),
                everthread.bytes_at(payload, step -> 'name'), NULL, ''
            ) ON CONFLICT (shelf, sha256(scope), sha256(name)) DO UPDATE SET value = ''
                WHERE held.expires_at <= (step ->> 'now')::bigint;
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
            INSERT INTO everthread.memories (id, namespace, "user", identity, status, updated_at, tags, body, tenant)
            VALUES (
                step ->> 'id', step ->> 'namespace', step ->> 'user', step ->> 'identity', step ->> 'status',
                (step ->> 'updated_at')::bigint, (step ->> 'tags')::text[], everthread.text_at(payload, step -> 'body'),
                step ->> 'tenant'
            ) ON CONFLICT DO NOTHING;
        WHEN 'index_memory' THEN
            INSERT INTO everthread.words
            SELECT step ->> 'scope', word, pk, jsonb_array_length(step -> 'words')
            FROM everthread.memories, jsonb_array_elements_text(step -> 'words') word WHERE id = step ->> 'id'
            ON CONFLICT DO NOTHING;
        WHEN 'delete_memory' THEN
            DELETE FROM everthread.memories WHERE id = step ->> 'id' AND status = step ->> 'status'
            RETURNING pk INTO memory_pk;
        WHEN 'unindex_memory' THEN
            DELETE FROM everthread.words WHERE document = memory_pk;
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

-- Carries out a group of batches, each whole or not at all, unless this process has had `group_number` carried out
-- before. Either way the result has the SQLSTATE and message of each batch that failed at that batch's position.
--
-- A session keeps its plans. One that was made while a table was small must not scan it once it is large.
CREATE FUNCTION everthread.commit_group(
    known_format bigint, sender text, group_number bigint, thread_ids text[], batches jsonb[], payloads bytea[]
) RETURNS text[] LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    thread_id text;
    failed text[] := array_fill(NULL::text, ARRAY[cardinality(batches)]);
BEGIN
    PERFORM everthread.require_format(known_format);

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
            PERFORM everthread.apply_batch(sender, batches[n], payloads[n]);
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
