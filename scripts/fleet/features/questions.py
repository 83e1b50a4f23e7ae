"""Questions from a model, and from a workflow whose branches each ask one and then work.

No two tries at an answer have the same text, so what is stored tells which of them was taken.
"""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..accounts import id_of
from ..balancer import RefusedError, UnavailableError, insist
from ..records import Json, Records, Thread
from . import runs
from .feature import CONFLICT, Feature, Visitor, repeated
from .runs import OVER, Run

ASK_USER = "askUser"
AGENT_ROUTE = "/clerk#agent"
WORKFLOW_ROUTES = ("/survey#workflow", "/survey-js#workflow")
BRANCHES = 3

_PYTHON = """\
import asyncio

from traces import trace


async def workflow(input, ctx):
    async def branch(question):
        answer = await ctx.ask(question)
        trace(ctx, "heard", question, answer)
        await ctx.step(question, lambda: asyncio.sleep(0.4))
        await ctx.inject_message(role="assistant", content=f"noted {answer}")
        return answer

    return await asyncio.gather(*map(branch, input["questions"]))
"""

_JAVASCRIPT = """\
import { setTimeout } from "node:timers/promises";
import { trace } from "../../traces.mjs";

export default ({ questions }, ctx) => {
  const branch = async (question) => {
    const answer = await ctx.ask(question);
    trace(ctx, "heard", question, answer);
    await ctx.step(question, () => setTimeout(400));
    await ctx.injectMessage({ role: "assistant", content: `noted ${answer}` });
    return answer;
  };
  return Promise.all(questions.map(branch));
};
"""


@dataclass
class Pending:
    """The thread's interrupts, as one request listed them."""

    request: str
    interrupts: list[str]


@dataclass
class Offer:
    """One try at an answer."""

    interrupt: str
    text: str
    # `acknowledged`, `refused` or `unanswered`.
    result: str = "unanswered"
    is_message: bool = False


@dataclass
class Decisions:
    """What `/api/decisions` had for the thread once its run was over."""

    listed: list[Json]


async def visit(visitor: Visitor) -> None:
    thread, route = visitor.name_thread(), visitor.in_turn([AGENT_ROUTE, *WORKFLOW_ROUTES])
    label = f"{thread.id} {visitor.signature}"
    questions = {"questions": [f"question {number} {label}" for number in range(BRANCHES)]}
    input = runs.input_of(f"{ASK_USER} {label}") if route == AGENT_ROUTE else questions
    await answer_until_over(visitor, thread, await runs.start(visitor, thread, route, input))
    thread.notes.append(Decisions((await visitor.json("GET", f"/api/decisions?thread_id={thread.id}"))["decisions"]))


async def answer_until_over(visitor: Visitor, thread: Thread, run: Run) -> None:
    await insist(partial(_answer_one, visitor, thread, run))


async def _answer_one(visitor: Visitor, thread: Thread, run: Run) -> None:
    """Is `UnavailableError` until the run is over."""
    run.shown = await visitor.balancer.json("GET", f"/api/runs/{run.shown['id']}?wait=1")
    if run.shown["status"] in OVER:
        return
    thread.notes.append(Pending("the run", [it["interruptId"] for it in run.shown["interrupts"]]))
    if pending := await _list(visitor, thread):
        interrupt, chance = visitor.chance.choice(pending), visitor.chance
        if run.shown["route"] == AGENT_ROUTE and not thread.noted(Offer) and chance.random() < 0.5:
            await _answer_by_message(visitor, thread, interrupt)
        else:
            # Two at once mostly go to different replicas.
            await asyncio.gather(*(_answer(visitor, thread, interrupt) for _ in range(chance.choice([1, 1, 2]))))
        await _list(visitor, thread)
        await asyncio.sleep(chance.uniform(0, 0.3))
    raise UnavailableError(f"the run on thread {thread.id} is {run.shown['status']}")


async def _list(visitor: Visitor, thread: Thread) -> list[str]:
    path = visitor.chance.choice([f"/api/threads/{thread.id}/interrupts", "/api/interrupts?limit=1000"])
    listed = (await visitor.balancer.json("GET", path))["interrupts"]
    own = [it["interruptId"] for it in listed if it.get("threadId", thread.id) == thread.id]
    thread.notes.append(Pending(f"GET {path}", own))
    return own


async def _answer(visitor: Visitor, thread: Thread, interrupt: str) -> None:
    offer = _offer(visitor, thread, interrupt)
    resume = [{"interruptId": interrupt, "status": "resolved", "payload": offer.text}]
    try:
        await visitor.balancer.json("POST", f"/api/threads/{thread.id}/interrupts", {"resume": resume})
        offer.result = "acknowledged"
    except UnavailableError:
        pass
    except RefusedError as refusal:
        if refusal.status != CONFLICT:
            raise
        offer.result = "refused"


async def _answer_by_message(visitor: Visitor, thread: Thread, interrupt: str) -> None:
    offer = _offer(visitor, thread, interrupt)
    await visitor.send(thread, offer.text)
    offer.result, offer.is_message = "acknowledged", True


def _offer(visitor: Visitor, thread: Thread, interrupt: str) -> Offer:
    thread.notes.append(offer := Offer(interrupt, f"answer {len(thread.notes)} {thread.id} {visitor.signature}"))
    return offer


def a_question_is_asked_once(thread: Thread, _: Records) -> Iterator[str]:
    yield from (f"{text!r} was asked under two ids" for text in repeated(_questions(thread).values()))


def questions_are_listed_until_answered(thread: Thread, _: Records) -> Iterator[str]:
    """Goes by what the client knew when it asked for each list. A run that is given up takes its questions along."""
    untried: set[str] = set()
    tried: set[str] = set()
    settled: set[str] = set()
    for note in thread.notes:
        if isinstance(note, Offer):
            tried.add(note.interrupt)
            settled |= set() if note.result == "unanswered" else {note.interrupt}
        elif isinstance(note, Pending):
            if (missing := untried - tried - set(note.interrupts)) and not any(map(runs.is_given_up, thread.runs)):
                yield f"{note.request} left out {sorted(missing)}, which nobody had answered"
            if stale := settled & set(note.interrupts):
                yield f"{note.request} listed {sorted(stale)} after an answer was acknowledged or came too late"
            untried |= set(note.interrupts)


def a_question_takes_one_answer(thread: Thread, _: Records) -> Iterator[str]:
    """It is the acknowledged one. With none such, it is one whose response was lost."""
    decided = [entry.body["answer"]["prompt"] for entry in thread.entries("decided")]
    yield from (f"{interrupt} was decided twice" for interrupt in repeated(decided))
    answers, offers = _answers(thread), thread.noted(Offer)
    for offer in offers:
        if offer.result == "acknowledged" and (stored := answers.get(offer.interrupt)) != offer.text:
            yield f"{offer.text!r} was acknowledged, but the answer to {offer.interrupt} is {stored!r}"
    for interrupt, answer in answers.items():
        if not any((it.interrupt, it.text) == (interrupt, answer) and it.result != "refused" for it in offers):
            yield f"the answer to {interrupt} is {answer!r}, which was refused or never given"


def code_hears_the_stored_answers(thread: Thread, _: Records) -> Iterator[str]:
    """The same each time that it runs."""
    answer_to = answers_by_question(thread)
    for heard in thread.traced("heard"):
        if heard.value != answer_to.get(heard.label):
            yield f"{heard.process} heard {heard.value!r}, but the answer is {answer_to.get(heard.label)!r}"


def workflows_get_their_answers(thread: Thread, _: Records) -> Iterator[str]:
    """And they act on each once."""
    answer_to = answers_by_question(thread)
    for run in thread.noted(Run):
        if run.is_completed and "questions" in run.input:
            right = [answer_to.get(question) for question in run.input["questions"]]
            if run.shown["output"] != right:
                yield f"the output is {run.shown['output']}, and not {right}"
            written = sorted(text for text in thread.texts if text.startswith("noted "))
            if written != sorted(f"noted {answer}" for answer in right):
                yield f"the answers are {right}, but the workflow wrote {written}"


def models_get_their_answers(thread: Thread, records: Records) -> Iterator[str]:
    """As the call's result. An answer that was a message also follows as that."""
    for run in thread.noted(Run):
        if run.is_completed and "messages" in run.input:
            messages = [offer.text for offer in thread.noted(Offer) if offer.is_message]
            given = records.attempts[thread.replies[-1].tag].given[2:]
            if not given or given != (right := [*_answers(thread).values(), *messages]):
                yield f"after its question the model was given {given}, and not {right if given else 'an answer'}"


def answers_are_among_the_decisions(thread: Thread, _: Records) -> Iterator[str]:
    answers, has_completed = _answers(thread), all(run.is_completed for run in thread.noted(Run))
    for decisions in thread.noted(Decisions):
        answered = [it for it in decisions.listed if it["decision"] == "answered"]
        listed = sorted((it["interruptId"], it["answer"], it["by"]) for it in answered)
        if listed != sorted((*answer, id_of(thread.user)) for answer in answers.items()):
            yield f"the answers are {answers}, but the decisions are {listed}"
        for decision in answered:
            if decision["outcome"] != "completed" and (has_completed or not decision["outcome"]):
                yield f"the decision on {decision['interruptId']} has the outcome {decision['outcome']}"


def answers_by_question(thread: Thread) -> dict[str, str | None]:
    answers = _answers(thread)
    return {text: answers.get(interrupt) for interrupt, text in _questions(thread).items()}


def _questions(thread: Thread) -> dict[str, str]:
    """Their texts, by interrupt."""
    return {entry.body["id"]: entry.body["question"]["text"] for entry in thread.entries("prompted")}


def _answers(thread: Thread) -> dict[str, str]:
    """Those that are stored, by interrupt."""
    decided = (entry.body["answer"] for entry in thread.entries("decided"))
    return {answer["prompt"]: answer["value"] for answer in decided if "value" in answer}


def figures(thread: Thread) -> Iterator[tuple[str, str]]:
    for run in thread.noted(Run):
        yield from (("Questions", run.shown["route"]) for _ in _questions(thread))
    yield from (("Answers to questions", "by message" if it.is_message else it.result) for it in thread.noted(Offer))


FEATURE = Feature(
    "questions",
    clients=3,
    visit=visit,
    files={
        "agents/clerk/agent.md": f"---\ntools: [{ASK_USER}]\n---\nYou ask before you act.\n",
        "agents/survey/workflow.py": _PYTHON,
        "agents/survey-js/workflow.mjs": _JAVASCRIPT,
    },
    checks=[
        runs.runs_complete_unless_given_up,
        a_question_is_asked_once,
        questions_are_listed_until_answered,
        a_question_takes_one_answer,
        code_hears_the_stored_answers,
        workflows_get_their_answers,
        models_get_their_answers,
        answers_are_among_the_decisions,
    ],
    figures=figures,
)
