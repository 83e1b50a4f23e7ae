"""Counts what a chaos run went through, which tells how much its verdict is worth."""

from collections import Counter
from collections.abc import Iterable

from .faults import Fault
from .records import Records


def summary(records: Records, faults: list[Fault]) -> str:
    threads = records.threads.values()
    history = [entry for thread in threads for entry in thread.history]
    starts = [start for thread in threads for start in thread.tool_starts]
    stored = {reply.tag for thread in threads for reply in thread.replies}
    figures = {
        "Faults": _tally(fault.kind.value for fault in faults),
        "Threads": len(threads),
        "Acknowledged messages": _tally(sent.surface for thread in threads for sent in thread.diary.sent),
        "Acknowledged answers": _tally(choice for thread in threads for choice in thread.diary.answers.values()),
        "Runs": _tally(entry.outcome for entry in history if entry.kind == "run_ended"),
        "Takeovers": sum(claim.is_takeover for thread in threads for claim in thread.claims),
        "Model requests": _tally("stored" if tag in stored else "dropped" for tag in records.attempts),
        "Tool starts": _tally(start.tool for start in starts),
        "Repeated starts": len(starts) - len({start.call for start in starts}),
        "Tool results": _tally(entry.body["result"]["status"] for entry in history if "result" in entry.body),
        "Texts seen": _tally(seen.surface for thread in threads for seen in thread.diary.seen),
    }
    return "\n".join(f"{name:<22} {value}" for name, value in figures.items())


def _tally(values: Iterable[str]) -> str:
    counts = Counter(values)
    return f"{counts.total()} ({', '.join(f'{value} {count}' for value, count in counts.most_common())})"
