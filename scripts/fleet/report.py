"""Counts what a chaos run went through, which tells how much its verdict is worth."""

from collections import Counter, defaultdict

from .features import FEATURES
from .records import Kind, Records, Thread


class Report:
    def __init__(self, records: Records) -> None:
        self._rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for fault in records.faults:
            if fault.kind is Kind.LAPSE:
                self._rows["Leases"][fault.kind.value] += 1
            elif fault.kind is not Kind.DEPLOY:
                self._rows["Faults"][fault.kind.value] += 1
        for feature in FEATURES:
            for row, value in feature.figures_of_store(records):
                self._rows[row][value] += 1

    def add(self, thread: Thread) -> None:
        """Counts a thread that a client made, and its descendants."""
        self._rows["Threads"][thread.feature] += 1
        for member in thread.family():
            self._rows["Acknowledged messages"].update(sent.surface for sent in member.diary.sent)
            self._rows["Runs"].update(run["status"] for run in member.runs)
            self._rows["Segments"].update(end.outcome for end in member.entries("run_ended"))
            self._rows["Claims"].update("takeover" if claim.is_takeover else "other" for claim in member.claims)
            self._rows["Tool results"].update(
                it.body["result"]["status"] for it in member.history if "result" in it.body
            )
        for feature in FEATURES:
            if feature.name == thread.feature:
                for row, value in feature.figures(thread):
                    self._rows[row][value] += 1

    def __str__(self) -> str:
        return "\n".join(f"{row:<22} {tally(counts)}" for row, counts in self._rows.items() if counts)


def tally(counts: Counter[str]) -> str:
    return f"{counts.total()} ({', '.join(f'{value} {count}' for value, count in counts.most_common())})"
