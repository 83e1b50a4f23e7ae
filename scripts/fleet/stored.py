"""Reads what the database holds with SQL, so that the evidence does not pass through the server under test."""

from .cluster import Cluster
from .records import Claim, Entry, Records

# A thread's head tells only who holds its run now. The trigger keeps every holder.
_AUDIT = """
CREATE TABLE chaos_claims (n serial, thread text, replica text, seq bigint, at bigint, is_takeover boolean);

CREATE FUNCTION chaos_note_claim() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    head jsonb := NEW.head::jsonb;
    run jsonb := head #> '{state,running}';
    earlier jsonb := OLD.head::jsonb #> '{state,running}';
BEGIN
    IF run #>> '{lease,fence}' <> coalesce(earlier #>> '{lease,fence}', '') THEN
        INSERT INTO public.chaos_claims (thread, replica, seq, at, is_takeover) VALUES (
            NEW.id, run #>> '{lease,replica}', (head ->> 'last_seq')::bigint, (head ->> 'updated_at')::bigint,
            run -> 'id' IS NOT DISTINCT FROM earlier -> 'id');
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER chaos_claims AFTER INSERT OR UPDATE ON everthread.threads
FOR EACH ROW EXECUTE FUNCTION chaos_note_claim();
"""

_ENTRIES = """
SELECT threads.id AS thread, seq, body::jsonb -> 'record' AS record
FROM everthread.entries JOIN everthread.threads ON threads.pk = entries.thread ORDER BY seq
"""


async def audit_claims(cluster: Cluster) -> None:
    await cluster.execute(_AUDIT)


async def read_into(records: Records, cluster: Cluster) -> None:
    for row in await cluster.rows("SELECT * FROM chaos_claims ORDER BY n"):
        records.threads[row["thread"]].claims.append(Claim(row["replica"], row["seq"], row["at"], row["is_takeover"]))
    for row in await cluster.rows(_ENTRIES):
        [(kind, body)] = row["record"].items()
        records.threads[row["thread"]].history.append(Entry(row["seq"], kind, body))
