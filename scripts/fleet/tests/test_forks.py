"""The checks of forks."""

from copy import deepcopy

from fleet.features.forks import Contents, Fork
from fleet.records import Arrival, Attempt, Thread

from .sound import USER, CheckerTest, at, message, reply, segment, store

FIRST = [message("system", "file"), *segment("r1", message("user", "one"), reply("a1 one"))]
SECOND = segment("r2", message("user", "two"), reply("a2 two"))


def fork(id, rows):
    """Of the source's first turn."""
    thread = store(Thread(id, "forks", USER, files=["/f"]), FIRST + rows)
    thread.copied, thread.history, thread.runs = thread.history[:5], thread.history[5:], thread.runs[1:]
    return thread


class Forks(CheckerTest):
    def setUp(self):
        """The response to the first request was lost, so there are two forks."""
        self.begin("forks")
        store(self.thread, FIRST + SECOND)
        self.unknown, self.known = fork("f1", []), fork("f2", segment("r3", message("user", "on"), reply("a3 on")))
        self.thread.forks = [self.unknown, self.known]
        contents = Contents([(text, text) for text in ("file", "one", "a1 one")], "bytes", {"label": "w"})
        self.fork = Fork(contents, "/f", "kept", "f2", [deepcopy(contents)], "on", "a3 on")
        self.thread.notes.append(self.fork)
        self.given = ["file /f", "one", "a1 one", "on"]
        self.records.attempts["a3"] = Attempt("a3", "first", at(7), "on", "a3 on", given=self.given)

    def delete_source(self):
        self.thread.owner, self.thread.history, self.thread.runs = None, [], []
        self.fork.fate_of_source = "deleted meanwhile"

    def test_a_sound_run_passes_with_its_source_and_without(self):
        self.assert_sound()
        self.delete_source()
        self.assert_sound()

    def test_a_fork_with_a_later_turn(self):
        self.unknown.copied = self.thread.history
        self.assert_caught("a_fork_is_an_exact_prefix", "a2 two")

    def test_a_fork_that_a_deletion_cut_short(self):
        self.delete_source()
        self.unknown.copied.pop()
        self.assert_caught("a_fork_is_an_exact_prefix", "cut inside a run")
        self.unknown.copied.pop()
        self.assert_caught("a_fork_is_an_exact_prefix", "f1 began with")

    def test_an_entry_that_changed_in_the_copy(self):
        self.known.copied[3].body["reply"]["finish"] = "cancelled"
        self.assert_caught("a_fork_is_an_exact_prefix", "other entries")

    def test_a_fork_without_its_file(self):
        self.unknown.files.clear()
        self.assert_caught("a_fork_is_an_exact_prefix", "has the files []")

    def test_a_fork_that_went_with_its_source(self):
        self.delete_source()
        self.thread.forks.pop()
        self.assert_caught("a_fork_outlives_its_source", "f2 is gone")

    def test_a_fork_whose_file_or_state_reads_wrong(self):
        for wrong in ({"file": ""}, {"state": {}}):
            self.fork.reads = [Contents(**vars(self.fork.expected) | wrong)]
            self.assert_caught("a_fork_outlives_its_source", "read as")

    def test_a_model_that_is_given_the_sources_later_turn(self):
        self.given[3:3] = ["two", "a2 two"]
        self.assert_caught("a_fork_goes_on_by_itself", "a2 two")

    def test_a_turn_that_reached_the_source(self):
        self.insert(10, *message("user", "on"))
        self.assert_caught("a_fork_goes_on_by_itself", "said in its fork")

    def test_a_source_that_a_fork_kept_from_being_deleted(self):
        self.fork.fate_of_source = "deleted meanwhile"
        self.assert_caught("a_fork_goes_on_by_itself", "still there")

    def test_the_checks_of_any_thread_cover_forks(self):
        self.unknown.owner = "acme/alice"
        self.assert_caught("threads_stay_with_their_user", "thread f1")

    def test_a_fork_that_announces_a_copied_run_again(self):
        self.deliver_events()
        self.records.arrivals["f1"].append(Arrival("e", "e", "run.completed", "r1", USER, "", is_signed=True))
        self.deliver_events = lambda: None
        self.assert_caught("events_tell_what_is_stored", "thread f1")
