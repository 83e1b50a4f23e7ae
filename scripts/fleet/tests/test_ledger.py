"""The checks of the ledger."""

from fleet.accounts import CALLERS
from fleet.features.deletions import Hoard
from fleet.features.ledger import Readings
from fleet.records import Attempt, Kind

from .sound import USER, CheckerTest, acknowledge_run, at, reply, segment, store


class Ledger(CheckerTest):
    def setUp(self):
        """One reply is stored, one was cut off and estimated, and a namesake's is on another thread."""
        self.begin("ledger")
        store(self.thread, segment("r", reply("a1 hello")))
        acknowledge_run(self.thread, {}, "a1 hello")
        self.thread.notes.append(Readings(3, 3))
        attempts = [
            Attempt("a0", "first", at(1), "chat", "a0 hello", USER, "t"),
            Attempt("a1", "first", at(1), "chat", "a1 hello", USER, "t", (2, 1)),
            Attempt("a2", "first", at(1), "chat", "a2 hello", "acme/alice", "u", (3, 1)),
        ]
        self.records.attempts = {attempt.tag: attempt for attempt in attempts}
        self.records.charges = {(2, 1): [USER], (3, 1): ["acme/alice"]}
        self.records.estimates[USER] = 1
        self.records.usage_reports = {caller: {} for caller in CALLERS} | {
            "alice": {"alice": 3},
            "acme/alice": {"acme/alice": 4},
            "acme/root": {"acme/alice": 4},
            "root": {"alice": 3, "acme/alice": 4},
        }

    def lose_an_attempt(self):
        self.records.attempts["a3"] = Attempt("a3", "first", at(10), "chat", "a3 hello", USER, "t", (4, 1))

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_an_attempt_that_was_charged_twice(self):
        self.records.charges[2, 1].append(USER)
        self.assert_caught("charges_are_what_the_model_reported", "['alice', 'alice'] paid")

    def test_a_charge_to_a_namesake(self):
        self.records.charges[2, 1] = ["umbra/alice"]
        self.assert_caught("charges_are_what_the_model_reported", "['umbra/alice'] paid")

    def test_a_charge_that_the_model_never_reported(self):
        self.records.charges[1, 1] = [USER]
        self.assert_caught("charges_are_what_the_model_reported", "never reported")

    def test_an_estimate_on_top_of_a_count(self):
        self.records.estimates[USER] += 1
        self.assert_caught("charges_are_what_the_model_reported", "2 estimates for 1")

    def test_no_fault_excuses_a_stored_reply_with_no_charge(self):
        del self.records.charges[2, 1]
        self.inflict(Kind.KILL, 1.5)
        self.assert_caught("stored_replies_are_charged", "attempt a1")

    def test_an_attempt_is_lost_only_with_its_own_server(self):
        self.lose_an_attempt()
        self.inflict(Kind.KILL, 9)
        self.inflict(Kind.KILL, 10.5, "second")
        self.inflict(Kind.WORKER_KILL, 10.5, worker=100)
        self.inflict(Kind.KILL, 20)
        self.assert_caught("only_lost_attempts_go_uncharged", "attempt a3")
        self.inflict(Kind.KILL, 10.5)
        self.assert_sound()

    def test_a_graphs_attempt_is_also_lost_with_its_worker(self):
        self.records.add_thread("g", "graphs", USER)
        self.records.attempts["a3"] = Attempt("a3", "first", at(10), "chat", "a3 hello", USER, "g", (4, 1))
        self.assert_caught("only_lost_attempts_go_uncharged", "attempt a3")
        self.inflict(Kind.WORKER_KILL, 10.5, worker=100)
        self.assert_sound()

    def test_a_cancel_may_come_before_the_counts_are_read(self):
        self.lose_an_attempt()
        self.thread.diary.may_be_cancelled = True
        self.assert_sound()

    def test_so_may_a_deletion(self):
        self.lose_an_attempt()
        self.thread.notes.append(hoard := Hoard("word", "kept"))
        self.assert_caught("only_lost_attempts_go_uncharged", "attempt a3")
        hoard.deletion = "acknowledged"
        self.assert_sound()

    def test_a_report_with_more_or_less_than_the_ledger(self):
        for tokens in (3, 5):
            self.records.usage_reports["root"]["acme/alice"] = tokens
            self.assert_caught("reports_add_up_to_the_ledger", "root was told")

    def test_a_report_with_another_tenants_tokens(self):
        self.records.usage_reports["umbra/root"] = {"acme/alice": 4}
        self.assert_caught("reports_add_up_to_the_ledger", "umbra/root was told")

    def test_a_report_that_nobody_got(self):
        self.records.usage_reports.clear()
        self.assert_caught("reports_add_up_to_the_ledger", "was told None")

    def test_a_report_that_shrinks_with_a_deletion(self):
        self.thread.notes.append(Readings(3, 0))
        self.assert_caught("deleting_changes_nothing", "and 0 after it")

    def test_a_charge_that_went_with_its_thread(self):
        self.thread.owner, self.thread.history, self.thread.runs = None, [], []
        self.assert_sound()
        del self.records.charges[2, 1]
        self.assert_caught("deleting_changes_nothing", "attempt a1")
