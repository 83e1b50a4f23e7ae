"""What the tests of all features share: building sound records, and asking the checker about them."""

import copy
import unittest

from fleet import checker
from fleet.features.runs import STATUS_AFTER, Run
from fleet.features.webhooks import events_on
from fleet.records import SECOND, Arrival, Entry, Fault, Records, Trace

USER = "alice"
GIVEN_UP = "The run lost its server 3 times in a row without making progress"


def at(seq):
    """When the entry at this position was stored. Entries are far enough apart for a fault to fall between two."""
    return round(seq * 10 * SECOND)


def message(role, text, **more):
    return "message", {"id": text, "role": role, "parts": [{"text": text}], **more}


def reply(text, *calls):
    parts = [{"text": text}, *({"call": {"id": call}} for call in calls)]
    return message("assistant", text, reply={"finish": "complete"}, parts=parts)


def segment(run, *rows, outcome="completed", **end):
    return [("run_started", {"run": run}), *rows, ("run_ended", {"run": run, "outcome": outcome, **end})]


def failed(error, cause="other"):
    return {"failed": {"cause": cause, "message": error}}


def trace(event, label, seq, value=None, call=None, process="first", worker=100):
    return Trace("t", event, label, at(seq), USER, process, worker, call, value)


def store(thread, rows):
    """Gives the thread this history, and the run records that go with it."""
    thread.owner = USER
    thread.history = [Entry(seq, kind, copy.deepcopy(body), at(seq)) for seq, (kind, body) in enumerate(rows, start=1)]
    thread.runs = []
    for first, *_, end in thread.segments:
        run = thread.runs.pop()["id"] if first.body.get("resumes") else first.body["run"]
        status = STATUS_AFTER.get(end.outcome, "failed")
        thread.runs.append({"id": run, "status": status, "ended_at": end.at, "failure": end.body["outcome"]})
    return thread


def acknowledge_run(thread, input, output=None, id="r"):
    run = Run(input, {"id": id, "status": "completed", "error": None, "output": output})
    thread.notes.append(run)
    return run


class CheckerTest(unittest.TestCase):
    """A subclass builds the records of a sound run. Each test plants one fault, and the check for it must notice."""

    def begin(self, feature):
        self.records = Records()
        self.thread = self.records.add_thread("t", feature, USER)

    def entry(self, seq):
        return self.thread.history[seq - 1]

    def position(self, text, thread=None):
        return next(entry.seq for entry in (thread or self.thread).history if entry.text == text)

    def insert(self, seq, kind, body, thread=None):
        (thread or self.thread).history.insert(seq - 1, Entry(0, kind, copy.deepcopy(body), at(seq - 0.5)))
        self.renumber(thread)

    def remove(self, seq, thread=None):
        del (thread or self.thread).history[seq - 1]
        self.renumber(thread)

    def renumber(self, thread):
        for number, entry in enumerate((thread or self.thread).history, start=1):
            entry.seq = number

    def fail_run(self, error):
        """Makes the thread's last run one that failed, for every witness."""
        outcome = self.thread.entries("run_ended")[-1].body["outcome"] = failed(error)
        self.thread.entries("run_ended")[-1].body.pop("output", None)
        self.thread.runs[-1] |= {"status": "failed", "failure": outcome}
        for run in self.thread.noted(Run)[-1:]:
            run.shown |= {"status": "failed", "error": {"message": error}, "output": None}

    def inflict(self, kind, seq, process="first", worker=None):
        self.records.faults.append(Fault(kind, process, at(seq), at(seq), worker))

    def deliver_events(self):
        """Gives the webhook what the threads stand for as they are now, so that it adds no violation of its own."""
        for thread in self.thread.family():
            shown = {(f"run.{run.shown['status']}", run.shown["id"]) for run in thread.noted(Run)}
            self.records.arrivals[thread.id] = [
                Arrival(*[f"{type} {subject}"] * 2, type, subject, thread.user, "", is_signed=True)
                for type, subject in events_on(thread) | shown
            ]

    def violations(self):
        self.deliver_events()
        return checker.violations_elsewhere(self.records) + checker.violations_on(self.thread, self.records)

    def assert_sound(self):
        self.assertEqual(self.violations(), [])

    def assert_caught(self, check, words):
        found = self.violations()
        self.assertTrue(any(line.startswith(f"{check}:") and words in line for line in found), found)
