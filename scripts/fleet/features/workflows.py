"""One workflow in each language, with steps, parallel branches, a sleep, and work that races a time-out."""

import json
from collections.abc import Iterator

from ..records import SECOND, Records, Thread
from . import runs
from .causes import had_lost_the_run
from .feature import Feature, Visitor, repeated
from .runs import Run

ROUTES = ("/order#workflow", "/order-js#workflow")
BRANCHES = ("left", "right")
PAYMENTS = (*BRANCHES, "race 0", "race 1")

_PYTHON = """\
import asyncio
import secrets

from everthread import ContextError
from traces import now, trace


async def workflow(input, ctx):
    label = input["label"]

    async def write(words):
        await ctx.inject_message(role="assistant", content=f"{label} {words}")

    async def pay(name):
        try:
            return await ctx.tools.pay(label=f"{label} {name}")
        except ContextError as error:
            if input["catches"] and "outcome unknown" in str(error):
                return "unknown"
            raise

    async def draw():
        trace(ctx, "step began", label)
        await asyncio.sleep(0.1)
        return secrets.token_hex(8)

    async def branch(name):
        await write(f"{name} pays")
        receipt = await pay(name)
        await write(f"{name} paid")
        return receipt

    async def work():
        return [await pay("race 0"), await pay("race 1")]

    await write("opens")
    number = await ctx.step("draw", draw)
    trace(ctx, "step gave", label, number)
    receipts = await asyncio.gather(branch("left"), branch("right"))

    bedtime = await ctx.step("clock", now)
    await ctx.sleep(input["sleep_ms"] / 1000)
    trace(ctx, "woke", label, bedtime)

    race = [asyncio.ensure_future(work()), asyncio.ensure_future(ctx.sleep(3600))]
    first, _ = await asyncio.wait(race, return_when=asyncio.FIRST_COMPLETED)
    raced = first.pop().result() or ["timed out"]
    await write("closes")
    return {"number": number, "receipts": receipts + raced}
"""

_JAVASCRIPT = """\
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { now, trace } from "../../traces.mjs";

export default async ({ label, catches, sleep_ms }, ctx) => {
  const write = (words) => ctx.injectMessage({ role: "assistant", content: `${label} ${words}` });
  const pay = async (name) => {
    try {
      return await ctx.tools.pay({ label: `${label} ${name}` });
    } catch (error) {
      if (catches && error.message.includes("outcome unknown")) return "unknown";
      throw error;
    }
  };
  const draw = () => {
    trace(ctx, "step began", label);
    return setTimeout(100, randomUUID());
  };
  const branch = async (name) => {
    await write(`${name} pays`);
    const receipt = await pay(name);
    await write(`${name} paid`);
    return receipt;
  };
  const work = async () => [await pay("race 0"), await pay("race 1")];

  await write("opens");
  const number = await ctx.step("draw", draw);
  trace(ctx, "step gave", label, number);
  const receipts = await Promise.all([branch("left"), branch("right")]);

  const bedtime = await ctx.step("clock", now);
  await ctx.sleep(sleep_ms / 1000);
  trace(ctx, "woke", label, bedtime);

  const raced = (await Promise.race([work(), ctx.sleep(3600)])) ?? ["timed out"];
  await write("closes");
  return { number, receipts: [...receipts, ...raced] };
};
"""

_PYTHON_TOOL = '''\
import asyncio

from traces import trace


async def pay(label: str, ctx) -> str:
    """Notes that it started, and takes a moment."""
    trace(ctx, "pay", label)
    await asyncio.sleep(0.05)
    return f"receipt for {label}"
'''

_JAVASCRIPT_TOOL = """\
import { setTimeout } from "node:timers/promises";
import { trace } from "../../../traces.mjs";

export const description = "Notes that it started, and takes a moment.";
export const parameters = { type: "object", properties: { label: { type: "string" } } };
export default ({ label }, ctx) => {
  trace(ctx, "pay", label);
  return setTimeout(50, `receipt for ${label}`);
};
"""


async def visit(visitor: Visitor) -> None:
    thread, chance = visitor.name_thread(), visitor.chance
    input = {
        "label": f"{thread.id} {visitor.signature}",
        "catches": chance.random() < 0.8,
        "sleep_ms": chance.choice([20, 300, 1200]),
    }
    await runs.await_end(visitor, await runs.start(visitor, thread, chance.choice(ROUTES), input))


def workflow_calls_start_at_most_once(thread: Thread, _: Records) -> Iterator[str]:
    yield from (f"the call {label!r} started twice" for label in repeated(it.label for it in thread.traced("pay")))
    stored = {entry.body["call"] for entry in thread.entries("call_started")}
    yield from (
        f"the call {it.label!r} ran with no stored start" for it in thread.traced("pay") if it.call not in stored
    )


def workflow_writes_once_and_in_order(thread: Thread, _: Records) -> Iterator[str]:
    for run in thread.noted(Run):
        for branch in BRANCHES:
            writes = [f"{run.input['label']} {it}" for it in ("opens", f"{branch} pays", f"{branch} paid", "closes")]
            stored = [text for text in thread.texts if text in writes]
            if stored != (writes if run.is_completed else writes[: len(stored)]):
                yield f"a workflow that is {run.shown['status']} wrote {stored}"


def finished_steps_do_not_run_again(thread: Thread, records: Records) -> Iterator[str]:
    gave = thread.traced("step gave")
    if len(values := {trace.value for trace in gave}) > 1:
        yield f"one step gave {sorted(values)}"
    for began in thread.traced("step began"):
        if gave and began.at > gave[0].at and not had_lost_the_run(began.process, gave[0].at, thread, records):
            yield f"the step had finished at {gave[0].at}, and began again at {began.at} on {began.process}"


def sleeps_do_not_end_early(thread: Thread, _: Records) -> Iterator[str]:
    for run in thread.noted(Run):
        for woke in thread.traced("woke"):
            if (slept := woke.at - woke.value) < run.input["sleep_ms"] * 1000:
                yield f"a sleep of {run.input['sleep_ms']} ms ended after {slept / SECOND} s"


def work_wins_against_a_long_sleep(thread: Thread, _: Records) -> Iterator[str]:
    if thread.traced("woke") and any(run["status"] == "sleeping" for run in thread.runs):
        yield "the workflow sleeps until its time-out, though its other branch has work to do"
    yield from ("the time-out won" for run in thread.noted(Run) if "timed out" in str(run.shown["output"]))


def workflows_return_the_right_output(thread: Thread, _: Records) -> Iterator[str]:
    calls = (part["call"] for entry in thread.history for part in entry.body.get("parts", []) if "call" in part)
    label_of = {call["id"]: json.loads(call["arguments"])["label"] for call in calls}
    unknown = {label_of.get(entry.body["result"]["call"]) for entry in runs.unknown_results(thread)}
    for run in (run for run in thread.noted(Run) if run.is_completed):
        labels = [f"{run.input['label']} {name}" for name in PAYMENTS]
        right = {
            "number": next((trace.value for trace in thread.traced("step gave")), None),
            "receipts": ["unknown" if label in unknown else f"receipt for {label}" for label in labels],
        }
        if run.shown["output"] != right:
            yield f"the output is {run.shown['output']}, and not {right}"
        yield from (f"the call {it!r} never ran" for it in labels if it not in unknown and not thread.traced("pay", it))


def figures(thread: Thread) -> Iterator[tuple[str, str]]:
    yield from (("Workflows", f"{run.shown['route']} {run.shown['status']}") for run in thread.noted(Run))
    yield from (("Steps", "again" if n else "once") for n, _ in enumerate(thread.traced("step began")))


FEATURE = Feature(
    "workflows",
    clients=6,
    visit=visit,
    files={
        "agents/order/workflow.py": _PYTHON,
        "agents/order/tools/pay.py": _PYTHON_TOOL,
        "agents/order-js/workflow.mjs": _JAVASCRIPT,
        "agents/order-js/tools/pay.mjs": _JAVASCRIPT_TOOL,
    },
    checks=[
        runs.workflows_outlive_faults,
        workflow_calls_start_at_most_once,
        workflow_writes_once_and_in_order,
        finished_steps_do_not_run_again,
        sleeps_do_not_end_early,
        work_wins_against_a_long_sleep,
        workflows_return_the_right_output,
    ],
    figures=figures,
)
