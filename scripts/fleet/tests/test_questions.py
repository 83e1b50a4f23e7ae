"""The checks of questions."""

from fleet.features.questions import Decisions, Offer, Pending
from fleet.records import Attempt, Kind

from .sound import GIVEN_UP, USER, CheckerTest, acknowledge_run, at, message, reply, segment, store, trace


def asked(id, text):
    return "prompted", {"id": id, "question": {"text": text}}


def answered(id, value):
    return "decided", {"answer": {"prompt": id, "choice": "once", "value": value}}


def decision(id, answer):
    return {"interruptId": id, "decision": "answered", "answer": answer, "by": USER, "outcome": "completed"}


def parked_and_resumed(before, after):
    [start, *rest] = segment("s", *after)
    return [*segment("r", *before, outcome="parked"), ("run_started", start[1] | {"resumes": True}), *rest]


class WorkflowsQuestions(CheckerTest):
    def setUp(self):
        """Two tries race for the first question. The response to the second's answer is lost, so a repeat is late."""
        self.begin("questions")
        first = [answered("p", "red"), message("assistant", "noted red")]
        second = [answered("q", "two"), message("assistant", "noted two")]
        store(self.thread, parked_and_resumed([asked("p", "Which?"), asked("q", "How many?")], first + second))
        self.run_ = acknowledge_run(self.thread, {"questions": ["Which?", "How many?"]}, ["red", "two"])
        self.meanwhile, self.last = Pending("the run", ["q"]), Pending("the inbox", [])
        self.decisions = [decision("q", "two"), decision("p", "red")]
        self.thread.notes += [
            Pending("the run", ["p", "q"]),
            Offer("p", "red", "acknowledged"),
            Offer("p", "blue", "refused"),
            self.meanwhile,
            Offer("q", "two", "unanswered"),
            Pending("the run", ["q"]),
            Offer("q", "three", "refused"),
            self.last,
            Decisions(self.decisions),
        ]
        self.thread.traces += [trace("heard", "Which?", 6, "red"), trace("heard", "How many?", 8, "two")]

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_a_run_that_fails(self):
        self.fail_run("workflow_changed")
        self.assert_caught("runs_complete_unless_given_up", "workflow_changed")

    def test_a_question_that_a_replay_asked_anew(self):
        self.insert(4, *asked("p", "Which?"))
        self.assert_sound()
        self.insert(4, *asked("p2", "Which?"))
        self.assert_caught("a_question_is_asked_once", "Which?")

    def test_a_question_that_is_not_listed_while_another_branch_works(self):
        self.meanwhile.interrupts.clear()
        self.assert_caught("questions_are_listed_until_answered", "left out ['q']")

    def test_a_run_that_is_given_up_takes_its_questions_along(self):
        self.meanwhile.interrupts.clear()
        self.fail_run(GIVEN_UP)
        for seq in (6, 7, 8):
            self.inflict(Kind.KILL, seq)
        self.assert_sound()

    def test_a_question_that_is_listed_after_its_answer(self):
        self.meanwhile.interrupts.append("p")
        self.assert_caught("questions_are_listed_until_answered", "listed ['p']")

    def test_a_pending_question_that_refuses_its_answer(self):
        self.last.interrupts.append("q")
        self.assert_caught("questions_are_listed_until_answered", "listed ['q']")

    def test_two_answers_that_were_both_acknowledged(self):
        self.thread.noted(Offer)[1].result = "acknowledged"
        self.assert_caught("a_question_takes_one_answer", "'blue' was acknowledged")

    def test_an_acknowledged_answer_that_is_lost(self):
        self.remove(6)
        self.assert_caught("a_question_takes_one_answer", "p is None")

    def test_a_refused_answer_that_is_stored(self):
        self.entry(8).body["answer"]["value"] = "three"
        self.assert_caught("a_question_takes_one_answer", "'three', which was refused")

    def test_an_answer_that_is_stored_twice(self):
        self.insert(7, *answered("p", "red"))
        self.assert_caught("a_question_takes_one_answer", "decided twice")

    def test_a_replay_that_hears_another_branchs_answer(self):
        self.thread.traces.append(trace("heard", "Which?", 9, "two", process="second"))
        self.assert_caught("code_hears_the_stored_answers", "second heard 'two'")

    def test_an_output_with_the_answers_swapped(self):
        self.run_.shown["output"] = ["two", "red"]
        self.assert_caught("workflows_get_their_answers", "the output is")

    def test_an_answer_that_was_acted_on_twice(self):
        self.insert(8, *message("assistant", "noted red"))
        self.assert_caught("workflows_get_their_answers", "'noted red', 'noted red'")

    def test_an_answer_with_no_decision(self):
        self.decisions.pop()
        self.assert_caught("answers_are_among_the_decisions", "but the decisions are")

    def test_a_decision_by_somebody_else(self):
        self.decisions[0]["by"] = "bob"
        self.assert_caught("answers_are_among_the_decisions", "bob")

    def test_a_decision_with_no_outcome_or_the_wrong_one(self):
        for outcome in (None, "unknown"):
            self.decisions[0]["outcome"] = outcome
            self.assert_caught("answers_are_among_the_decisions", f"outcome {outcome}")


class ModelsQuestions(CheckerTest):
    def setUp(self):
        self.begin("questions")
        before = [message("user", "askUser"), reply("a0 askUser", "a0"), asked("p", "Which?")]
        store(self.thread, parked_and_resumed(before, [answered("p", "red"), reply("a1 askUser")]))
        acknowledge_run(self.thread, {"messages": []}, "a1 askUser")
        self.offer = Offer("p", "red", "acknowledged")
        self.thread.notes += [self.offer, Decisions([decision("p", "red")])]
        self.given = ["askUser", "a0 askUser", "red"]
        self.records.attempts["a1"] = Attempt("a1", "first", at(7), "askUser", "a1 askUser", given=self.given)

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_a_model_that_was_told_something_else(self):
        self.given[2] = "The question was not answered."
        self.assert_caught("models_get_their_answers", "not answered")

    def test_a_model_that_went_on_with_no_answer(self):
        self.given.pop()
        self.remove(7)
        self.assert_caught("models_get_their_answers", "given []")

    def test_an_answer_comes_twice_only_if_it_was_a_message(self):
        self.given.append("red")
        self.assert_caught("models_get_their_answers", "['red', 'red']")
        self.offer.is_message = True
        self.assert_sound()
