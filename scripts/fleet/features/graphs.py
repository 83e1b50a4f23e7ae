"""A LangGraph graph that calls the model, works in two parallel nodes, asks twice in one, and calls the model again.

Each time that a node runs, it puts a new mark into the state. So the marks tell which of its runs was stored.
The graph is in JavaScript, whose packages take a third of the time of Python's to import after each fault.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..records import Records, Thread
from . import questions, runs
from .causes import had_lost_the_run
from .feature import Feature, Visitor
from .runs import Run

NAME = "graphs"
ROUTE = "/editor#graph"
# The nodes of each step.
STEPS = (("draft",), ("quick", "slow"), ("ask",), ("reply",))
QUESTIONS = ("Which tone?", "Which length?")
BEFORE = {node: [it for step in STEPS[:number] for it in step] for number, nodes in enumerate(STEPS) for node in nodes}

_FILE = "agents/editor/graph.mjs"
_GRAPH = """\
import { setTimeout } from "node:timers/promises";
import { Annotation, interrupt, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { trace } from "../../traces.mjs";

const configuration = { baseURL: process.env.MODEL_URL };
const model = new ChatOpenAI({ model: "model", apiKey: "none", streaming: true, maxRetries: 0, configuration });

const State = Annotation.Root({
  ...MessagesAnnotation.spec,
  marks: Annotation({ reducer: (old, more) => ({ ...old, ...more }), default: () => ({}) }),
  answers: Annotation(),
});

const node = (name, work) => [
  name,
  async (state, { configurable: { thread_id, langgraph_auth_user: user } }) => {
    const ctx = { threadId: thread_id, user: { id: user.identity, tenant: user.tenant } };
    trace(ctx, "node began", name, state.marks);
    return { ...(await work(state, ctx)), marks: { [name]: crypto.randomUUID() } };
  },
];

const write = async ({ messages }) => ({ messages: [await model.invoke(messages)] });

async function ask(_state, ctx) {
  const answers = [];
  for (const question of ["Which tone?", "Which length?"]) {
    answers.push(interrupt(question));
    trace(ctx, "heard", question, answers.at(-1));
    await setTimeout(150);
  }
  return { answers };
}

export const graph = new StateGraph(State)
  .addNode([node("draft", write), node("quick", () => setTimeout(50)), node("slow", () => setTimeout(300))])
  .addNode([node("ask", ask), node("reply", write)])
  .addEdge(START, "draft")
  .addEdge("draft", "quick")
  .addEdge("draft", "slow")
  .addEdge(["quick", "slow"], "ask")
  .addEdge("ask", "reply");
"""


async def visit(visitor: Visitor) -> None:
    thread = visitor.name_thread()
    run = await runs.start(visitor, thread, ROUTE, runs.input_of(f"chat {thread.id} {visitor.signature}"))
    await questions.answer_until_over(visitor, thread, run)


def finished_nodes_do_not_run_again(thread: Thread, records: Records) -> Iterator[str]:
    """A node has finished once one of a later step has begun."""
    starts = thread.traced("node began")
    for began in starts:
        later = min((it for it in starts if began.label in BEFORE[it.label]), key=lambda it: it.at, default=None)
        if later and began.at > later.at and not had_lost_the_run(began.process, later.at, thread, records):
            yield f"{later.label} began at {later.at}, and {began.label} again at {began.at} on {began.process}"


def nodes_get_what_earlier_nodes_stored(thread: Thread, _: Records) -> Iterator[str]:
    """No fault is an excuse, since a step is stored before the next begins."""
    marks: defaultdict[str, set[str]] = defaultdict(set)
    for began in thread.traced("node began"):
        if sorted(began.value) != sorted(BEFORE[began.label]):
            yield f"{began.label} began on {began.process} with the marks of {sorted(began.value)}"
    outputs = [run.shown["output"]["marks"] for run in thread.noted(Run) if run.is_completed]
    for seen in [began.value for began in thread.traced("node began")] + outputs:
        for node, mark in seen.items():
            marks[node].add(mark)
    yield from (f"{node} left {len(found)} different marks" for node, found in marks.items() if len(found) > 1)


def graphs_end_in_the_right_state(thread: Thread, _: Records) -> Iterator[str]:
    for run in (run for run in thread.noted(Run) if run.is_completed):
        state, answers = run.shown["output"], questions.answers_by_question(thread)
        if sorted(state["marks"]) != sorted(BEFORE):
            yield f"the state has the marks of {sorted(state['marks'])}"
        if None in (right := [answers.get(question) for question in QUESTIONS]) or state["answers"] != right:
            yield f"the state has the answers {state['answers']}, and not {right}"
        said = [message["content"] for message in state["messages"]]
        replies = [reply.text for reply in thread.replies if reply.finish == "complete"]
        if len(replies) != 2 or said != [run.input["messages"][0]["content"], *replies]:
            yield f"the state has the messages {said}, and the thread the replies {replies}"


def figures(thread: Thread) -> Iterator[tuple[str, str]]:
    for node in BEFORE:
        # The node that asks begins anew with each answer.
        needed = 1 + len(QUESTIONS) * (node == "ask")
        for number in range(len(thread.traced("node began", node))):
            yield "Starts of nodes", "after a fault" if number >= needed else "in their turn"
    yield from questions.figures(thread)


FEATURE = Feature(
    NAME,
    clients=2,
    visit=visit,
    # A server imports its graphs as it starts, which those before and after the faults are spared.
    files={_FILE: "export {};\n"},
    files_under_faults={_FILE: _GRAPH},
    links={"node_modules": Path(__file__).parents[3] / "clients/sdks/node_modules"},
    checks=[
        runs.runs_complete_unless_given_up,
        questions.a_question_is_asked_once,
        questions.questions_are_listed_until_answered,
        questions.a_question_takes_one_answer,
        questions.code_hears_the_stored_answers,
        finished_nodes_do_not_run_again,
        nodes_get_what_earlier_nodes_stored,
        graphs_end_in_the_right_state,
    ],
    figures=figures,
)
