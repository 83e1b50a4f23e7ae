"""Reads what the store holds with SQL, so that the evidence does not pass through the server under test."""

import json
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace

from .accounts import account
from .cluster import Cluster
from .features import schedules
from .features.deletions import MARKED_WORD
from .records import Claim, Entry, Fault, JobClaim, Json, Kind, Records, Schedule, ScheduleWrite, Thread
from .rig import Store
from .sqlite import SqliteFile

# How many threads, with their descendants, are in memory at once.
BATCH = 200
# Mail for a replica that died stays for a minute, whatever becomes of the threads that it tells of.
MAIL = "letters"

# The tables tell only who holds a run or a job now, and when a lease was last renewed. The triggers keep the past.
_POSTGRES_AUDIT = """
CREATE TABLE chaos_claims (n serial, thread text, process text, seq bigint, at bigint, is_takeover boolean);
CREATE INDEX ON chaos_claims (thread);

CREATE FUNCTION chaos_note_claim() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    head jsonb := NEW.head::jsonb;
    run jsonb := head #> '{state,running}';
    earlier jsonb := OLD.head::jsonb #> '{state,running}';
    is_takeover boolean := run -> 'id' IS NOT DISTINCT FROM earlier -> 'id' AND earlier ->> 'sleeps_until' IS NULL;
    -- A takeover leaves the thread's own time as it was.
    at bigint := CASE WHEN is_takeover THEN extract(epoch FROM clock_timestamp()) * 1000000
        ELSE (head ->> 'updated_at')::bigint END;
BEGIN
    IF run #>> '{lease,fence}' <> coalesce(earlier #>> '{lease,fence}', '') THEN
        INSERT INTO public.chaos_claims (thread, process, seq, at, is_takeover) VALUES (
            NEW.id, current_setting('application_name'), (head ->> 'last_seq')::bigint, at, is_takeover);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER chaos_claims AFTER INSERT OR UPDATE ON everthread.threads
FOR EACH ROW EXECUTE FUNCTION chaos_note_claim();

CREATE TABLE chaos_job_claims (n serial, thread text, label text, process text, at bigint);
CREATE INDEX ON chaos_job_claims (thread);

CREATE FUNCTION chaos_note_job_claim() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO public.chaos_job_claims (thread, label, process, at) VALUES (
        NEW.thread, (NEW.body::jsonb #>> '{task,effect,1,call,arguments}')::jsonb ->> 'label',
        current_setting('application_name'), extract(epoch FROM clock_timestamp()) * 1000000);
    RETURN NULL;
END $$;

CREATE TRIGGER chaos_job_claims AFTER INSERT OR UPDATE ON everthread.jobs
FOR EACH ROW WHEN (NEW.holder IS NOT NULL AND NEW.thread LIKE 'effects-%') EXECUTE FUNCTION chaos_note_job_claim();

CREATE TABLE chaos_schedule_writes (
    n serial, id text, tenant text, owner text,
    at bigint, due_at bigint, is_held boolean, last_run text, last_status text, error text);

CREATE FUNCTION chaos_note_schedule_write() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    run text := NEW.body::jsonb #>> '{task,schedule,last_run}';
BEGIN
    INSERT INTO public.chaos_schedule_writes VALUES (
        DEFAULT, NEW.id, NEW.tenant, NEW.owner, extract(epoch FROM clock_timestamp()) * 1000000, NEW.due_at,
        NEW.holder IS NOT NULL, run, (SELECT status FROM everthread.runs WHERE id = run), NEW.body::jsonb ->> 'error');
    RETURN NULL;
END $$;

CREATE TRIGGER chaos_schedule_writes AFTER INSERT OR UPDATE ON everthread.jobs
FOR EACH ROW WHEN (NEW.queue = 'schedules') EXECUTE FUNCTION chaos_note_schedule_write();

CREATE TABLE chaos_lapses (process text, began bigint, ended bigint);

CREATE FUNCTION chaos_note_lapse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO public.chaos_lapses VALUES (
        current_setting('application_name'),
        extract(epoch FROM OLD.renewed_at) * 1000000, extract(epoch FROM NEW.renewed_at) * 1000000);
    RETURN NULL;
END $$;

-- Less than a whole lease, since the others see a renewal only once it has committed.
CREATE TRIGGER chaos_lapses AFTER UPDATE ON everthread.replicas
FOR EACH ROW WHEN (NEW.renewed_at - OLD.renewed_at > OLD.lease * 0.75) EXECUTE FUNCTION chaos_note_lapse();
"""

# Its clock counts milliseconds, and this rounds up.
_SQLITE_NOW = "(CAST(round((julianday() - julianday('1970-01-01')) * 86400e3) AS INTEGER) + 1) * 1000"

# SQLite does not know which process writes. Threads that get deleted are left out, since their words must not stay.
_SQLITE_AUDIT = """
CREATE TABLE chaos_job_claims (n INTEGER PRIMARY KEY, thread TEXT, label TEXT, process TEXT, at INTEGER);
CREATE TABLE chaos_schedule_writes (
    n INTEGER PRIMARY KEY, id TEXT, tenant TEXT, owner TEXT,
    at INTEGER, due_at INTEGER, is_held INTEGER, last_run TEXT, last_status TEXT, error TEXT);
""" + "".join(
    f"""
    CREATE TRIGGER chaos_job_claims_{write} AFTER {write} ON jobs
    WHEN NEW.holder IS NOT NULL AND NEW.thread LIKE 'effects-%' BEGIN
        INSERT INTO chaos_job_claims (thread, label, at)
        SELECT NEW.thread, json_extract(arguments, '$.label'), {_SQLITE_NOW}
        FROM (SELECT json_extract(NEW.body, '$.task.effect[1].call.arguments') AS arguments);
    END;

    CREATE TRIGGER chaos_schedule_writes_{write} AFTER {write} ON jobs WHEN NEW.queue = 'schedules' BEGIN
        INSERT INTO chaos_schedule_writes
        SELECT NULL, NEW.id, NEW.tenant, NEW.owner, {_SQLITE_NOW}, NEW.due_at, NEW.holder IS NOT NULL,
            run, (SELECT status FROM runs WHERE id = run), json_extract(NEW.body, '$.error')
        FROM (SELECT json_extract(NEW.body, '$.task.schedule.last_run') AS run);
    END;
    """
    for write in ("insert", "update")
)

_IS_BEING_DELETED = """head LIKE '%"deleting":true%'"""
_HEADS = f"SELECT id, pk, tenant, owner, parent, {_IS_BEING_DELETED} AS deleting FROM threads"
_FORKS = """SELECT head FROM threads WHERE head LIKE '%"forked_from":"%'"""
_UNFINISHED = f"""
SELECT id FROM threads WHERE holder IS NOT NULL OR {_IS_BEING_DELETED}
UNION ALL SELECT id FROM runs WHERE status IN ('queued', 'running', 'sleeping')
UNION ALL SELECT id FROM jobs LIMIT 1
"""
_SCHEDULED_RUNS = """
SELECT threads.id AS thread, body FROM runs JOIN threads ON threads.{filed_by} = runs.thread
WHERE body LIKE '%"schedule":%'
"""
# A charge is in the second table for its first seconds.
_CHARGES = " UNION ALL ".join(
    f"SELECT tenant, owner, input, output, estimated FROM {table}" for table in ("ledger", "ledger_new")
)

# A table names a thread by its id or by its `pk`.
_ORPHANS = """
SELECT CAST(thread AS text) AS thread FROM {table} WHERE CAST(thread AS text) <> ''
EXCEPT SELECT id FROM threads EXCEPT SELECT CAST(pk AS text) FROM threads
"""


async def audit(store: Store) -> None:
    await store.execute(_POSTGRES_AUDIT if isinstance(store, Cluster) else _SQLITE_AUDIT)


async def is_at_rest(store: Store) -> bool:
    return not await store.rows(_UNFINISHED)


async def read_into(records: Records, store: Store) -> None:
    """Reads what deletions left behind, and the late renewals. The servers must have stopped."""
    places = store.search_files(MARKED_WORD) if isinstance(store, SqliteFile) else {}
    for table, columns in (await store.tables()).items():
        if table != MAIL:
            places[f"table {table}"] = await store.search(table, MARKED_WORD)
        if "thread" in columns:
            records.orphans[table] = [row["thread"] for row in await store.rows(_ORPHANS.format(table=table))]
    for place, words in places.items():
        for word in words:
            records.marked_words.setdefault(word, []).append(place)
    if isinstance(store, Cluster):
        records.faults += [Fault(Kind.LAPSE, **row) for row in await store.rows("SELECT * FROM chaos_lapses")]


async def read_ledger(records: Records, store: Store) -> None:
    for row in await store.rows(_CHARGES):
        payer = account(row["tenant"], row["owner"])
        if row["estimated"]:
            records.estimates[payer] += 1
        else:
            records.charges.setdefault((row["input"], row["output"]), []).append(payer)


async def read_schedules(records: Records, store: Store) -> None:
    """Also adds the threads that they made, so that those are checked like any others."""
    users: dict[str, str] = {}
    for row in await store.rows("SELECT * FROM chaos_schedule_writes ORDER BY n"):
        _, id, tenant, owner = map(row.pop, ("n", "id", "tenant", "owner"))
        users.setdefault(id, account(tenant, owner))
        records.schedules.setdefault(id, Schedule()).writes.append(ScheduleWrite(**row))
    for row in await store.rows(_SCHEDULED_RUNS.format(filed_by=store.runs_are_filed_by)):
        run = json.loads(row["body"])
        id = run["metadata"]["schedule"]
        records.schedules.setdefault(id, Schedule()).runs.append(run)
        records.add_thread(row["thread"], schedules.FEATURE.name, users.get(id, ""))
    for row in await store.rows("SELECT id FROM jobs WHERE queue = 'schedules'"):
        records.schedules.setdefault(row["id"], Schedule()).is_stored = True


async def threads(records: Records, store: Store) -> AsyncIterator[Thread]:
    """A copy of each thread that a client or a schedule made, with its rows and its descendants, forks included."""
    heads = {row["id"]: row for row in await store.rows(_HEADS)}
    children, forks = defaultdict(list), defaultdict(list)
    for head in heads.values():
        children[head["parent"]].append(head["id"])
    for fork in (json.loads(row["head"]) for row in await store.rows(_FORKS)):
        forks[fork["forked_from"]].append(fork["id"])
        heads[fork["id"]]["forked_at"] = fork["created_at"]

    def with_descendants(thread: Thread) -> Thread:
        def each_of(ids: list[str]) -> list[Thread]:
            return [with_descendants(Thread(id, thread.feature, thread.user, traces=records.traces[id])) for id in ids]

        copy = replace(thread, claims=[], job_claims=[], copied=[], history=[], runs=[], files=[])
        copy.children, copy.forks = each_of(children[thread.id]), each_of(forks[thread.id])
        if head := heads.get(thread.id):
            copy.owner, copy.is_being_deleted = account(head["tenant"], head["owner"]), bool(head["deleting"])
        return copy

    made = list(records.threads.values())
    for start in range(0, len(made), BATCH):
        batch = [with_descendants(thread) for thread in made[start : start + BATCH]]
        await _read_rows([it for thread in batch for it in thread.family() if it.owner], heads, store)
        for thread in batch:
            yield thread


async def _read_rows(threads: list[Thread], heads: dict[str, Json], store: Store) -> None:
    by = {column: {heads[thread.id][column]: thread for thread in threads} for column in ("id", "pk")}

    async def rows(columns: str, table: str, filed_by: str, order: str) -> Iterable[tuple[Thread, Json]]:
        keys = ", ".join(repr(key) for key in by[filed_by]) or "NULL"
        found = await store.rows(f"SELECT thread, {columns} FROM {table} WHERE thread IN ({keys}) ORDER BY {order}")
        return ((by[filed_by][row.pop("thread")], row) for row in found)

    for thread, row in await rows("seq, body", "entries", "pk", "seq"):
        entry = _entry(row["seq"], json.loads(row["body"]))
        (thread.copied if entry.at < heads[thread.id].get("forked_at", 0) else thread.history).append(entry)
    for thread, row in await rows("path", "files", "pk", "path"):
        thread.files.append(row["path"])
    for thread, row in await rows("body", "runs", store.runs_are_filed_by, "created_at"):
        thread.runs.append(json.loads(row["body"]))
    if isinstance(store, Cluster):
        for thread, row in await rows("process, seq, at, is_takeover", "chaos_claims", "id", "n"):
            thread.claims.append(Claim(**row))
    for thread, row in await rows("label, process, at", "chaos_job_claims", "id", "n"):
        thread.job_claims.append(JobClaim(**row))


def _entry(seq: int, stored: Json) -> Entry:
    record = stored["record"]
    [(kind, body)] = record.items() if isinstance(record, dict) else [(record, None)]
    return Entry(seq, kind, body if isinstance(body, dict) else {"value": body}, stored["at"])
