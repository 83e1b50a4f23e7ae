"""The checks of the runs that workflows start."""

from fleet.features.child_runs import Cancel
from fleet.records import Kind, Thread

from .sound import GIVEN_UP, USER, CheckerTest, failed, message, reply, segment, store, trace


def workflow(run, label, starts=(), results=(), outcome="completed"):
    output = {"output": {"number": run, "results": list(results)}} if outcome == "completed" else {}
    rows = segment(run, outcome=outcome, **output)
    rows[0][1]["input"] = {"label": label, "starts": [{"label": start} for start in starts]}
    return rows


def child(id, rows):
    return store(Thread(id, "child_runs", USER), rows)


def chat(id):
    return child(id, segment(f"run of {id}", message("user", "chat"), reply("a0 chat")))


class ChildRuns(CheckerTest):
    def setUp(self):
        """Two runs use one key, and the first also starts an agent."""
        self.begin("child_runs")
        keyed = {"number": "k", "results": []}
        first = workflow("r1", "first", ["keyed", "chat"], [keyed, "a0 chat"])
        store(self.thread, first + workflow("r2", "second", ["keyed"], [keyed]))
        self.thread.children = [child("c1", workflow("k", "keyed")), chat("c2")]
        self.results = self.entry(2).body["output"]["results"]
        started = [("keyed", "k"), ("chat", "run of c2"), ("keyed", "k")]
        self.thread.traces += [trace("started", label, 1, run) for label, run in started]

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_a_start_that_made_two_children(self):
        self.thread.children.insert(0, chat("c3"))
        self.assert_caught("a_start_makes_one_child", "'chat' was started twice")

    def test_a_key_that_gave_the_next_run_another_id(self):
        self.thread.traces.append(trace("started", "keyed", 3, "k2"))
        self.assert_caught("a_start_makes_one_child", "gave run k2")

    def test_a_start_that_made_no_child(self):
        self.thread.children.pop()
        self.assert_caught("a_start_makes_one_child", "its child has None")
        self.assert_caught("parents_get_their_childrens_outputs", "how 'chat' ended")

    def test_a_child_with_no_run(self):
        self.thread.children.append(child("c3", []))
        self.assert_caught("a_start_makes_one_child", "nothing on t starts ''")

    def test_the_output_of_an_attempt_that_is_not_stored(self):
        self.results[1] = "a1 chat"
        self.assert_caught("parents_get_their_childrens_outputs", "got 'a1 chat'")

    def test_the_output_of_another_workflow(self):
        self.results[0] = {"number": "other", "results": []}
        self.assert_caught("parents_get_their_childrens_outputs", "how 'keyed' ended")

    def test_a_child_that_is_given_up_must_raise(self):
        self.thread.children[1] = child("c2", segment("run of c2", message("user", "chat"), outcome=failed(GIVEN_UP)))
        for seq in (1, 2, 3):
            self.inflict(Kind.KILL, seq)
        self.assert_caught("parents_get_their_childrens_outputs", "how 'chat' ended")
        self.results[1] = f"The run run of c2 failed: {GIVEN_UP}"
        self.assert_sound()

    def test_a_parent_that_is_never_woken(self):
        self.thread.runs[1]["status"] = "sleeping"
        self.assert_caught("every_run_ends_with_a_cause", "it is sleeping")

    def test_a_run_that_fails(self):
        self.fail_run("boom")
        self.assert_caught("started_runs_end_for_a_reason", "boom")

    def test_a_child_that_is_cancelled_though_its_parent_is_not(self):
        self.thread.children[0] = child("c1", workflow("k", "keyed", outcome="cancelled"))
        self.assert_caught("started_runs_end_for_a_reason", "run k on c1 is cancelled")


class Cancels(CheckerTest):
    def setUp(self):
        self.begin("child_runs")
        store(self.thread, workflow("r", "root", ["chat", "middle"], outcome="cancelled"))
        middle = child("c2", workflow("m", "middle", ["sleeper"], outcome="cancelled"))
        self.sleeper = child("c3", workflow("s", "sleeper", outcome="cancelled"))
        self.thread.children, middle.children = [chat("c1"), middle], [self.sleeper]
        self.thread.notes.append(Cancel("r"))

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_a_grandchild_that_sleeps_on(self):
        self.sleeper.runs[0]["status"] = "sleeping"
        self.assert_caught("a_cancel_reaches_the_children", "'sleeper' is sleeping")

    def test_a_cancel_that_nobody_asked_for(self):
        self.thread.notes.clear()
        self.assert_caught("started_runs_end_for_a_reason", "run r on t is cancelled")
