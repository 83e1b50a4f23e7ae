"""The checks of graphs."""

from fleet.features.graphs import BEFORE, QUESTIONS, ROUTE
from fleet.features.questions import Offer
from fleet.features.runs import input_of
from fleet.records import Claim, Kind

from .sound import CheckerTest, acknowledge_run, at, message, reply, store, trace
from .test_questions import answered, asked, parked_and_resumed

TONE, LENGTH = QUESTIONS


def began(node, seq, **more):
    return trace("node began", node, seq, {earlier: f"mark of {earlier}" for earlier in BEFORE[node]}, **more)


class Graphs(CheckerTest):
    def setUp(self):
        """`slow` is cut off and runs again, and `ask` begins anew with each answer."""
        self.begin("graphs")
        before = [message("user", "chat"), reply("a1 chat"), asked("p", TONE)]
        after = [answered("p", "dry"), asked("q", LENGTH), answered("q", "short"), reply("a2 chat")]
        store(self.thread, parked_and_resumed(before, after))
        self.state = {
            "marks": {node: f"mark of {node}" for node in BEFORE},
            "answers": ["dry", "short"],
            "messages": [{"content": text} for text in ("chat", "a1 chat", "a2 chat")],
        }
        acknowledge_run(self.thread, input_of("chat"), self.state).shown["route"] = ROUTE
        self.thread.notes += [Offer("p", "dry", "acknowledged"), Offer("q", "short", "acknowledged")]
        self.thread.traces += [
            began("draft", 2),
            began("quick", 3),
            began("slow", 3),
            began("slow", 3.5),
            *(began("ask", seq) for seq in (3.8, 7, 9)),
            trace("heard", TONE, 7, "dry"),
            trace("heard", TONE, 9, "dry"),
            trace("heard", LENGTH, 9, "short"),
            began("reply", 9.5),
        ]

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_a_run_that_fails(self):
        self.fail_run("The state cannot be stored")
        self.assert_caught("runs_complete_unless_given_up", "cannot be stored")

    def test_a_node_that_runs_after_its_successor(self):
        self.thread.traces.append(began("draft", 3.2))
        self.assert_caught("finished_nodes_do_not_run_again", "draft again")

    def test_only_a_replica_that_had_lost_the_run_may_begin_a_finished_node(self):
        self.thread.claims = [Claim("first", 1, at(1), False), Claim("second", 3, at(3.4), True)]
        self.inflict(Kind.FREEZE, 3.1)
        self.thread.traces.append(began("quick", 4))
        self.assert_sound()
        self.thread.traces.append(began("quick", 4, process="second"))
        self.assert_caught("finished_nodes_do_not_run_again", "on second")

    def test_a_node_that_begins_before_the_last_step_is_whole(self):
        del self.thread.traced("node began", "ask")[0].value["slow"]
        self.assert_caught("nodes_get_what_earlier_nodes_stored", "['draft', 'quick']")

    def test_a_result_that_was_replaced_after_a_node_had_seen_it(self):
        self.thread.traced("node began", "slow")[0].value["draft"] = "mark of a lost draft"
        self.assert_caught("nodes_get_what_earlier_nodes_stored", "draft left 2")

    def test_a_final_state_with_another_result_than_the_nodes_saw(self):
        self.state["marks"]["quick"] = "another mark"
        self.assert_caught("nodes_get_what_earlier_nodes_stored", "quick left 2")

    def test_a_second_question_that_hears_the_first_answer(self):
        self.thread.traces.append(trace("heard", LENGTH, 7.5, "dry"))
        self.assert_caught("code_hears_the_stored_answers", "heard 'dry'")

    def test_a_question_that_is_asked_again_after_its_answer(self):
        self.insert(8, *asked("p2", TONE))
        self.assert_caught("a_question_is_asked_once", TONE)

    def test_a_state_that_has_an_answer_twice(self):
        self.state["answers"] = ["dry", "dry"]
        self.assert_caught("graphs_end_in_the_right_state", "['dry', 'dry']")

    def test_a_state_that_lacks_a_node(self):
        del self.state["marks"]["reply"]
        self.assert_caught("graphs_end_in_the_right_state", "the marks of")

    def test_a_reply_that_only_the_thread_has(self):
        self.insert(4, *reply("a3 chat"))
        self.assert_caught("graphs_end_in_the_right_state", "a3 chat")

    def test_a_reply_that_only_the_state_has(self):
        self.state["messages"][1]["content"] = "a0 chat"
        self.assert_caught("graphs_end_in_the_right_state", "a0 chat")
