"""Workflows that start runs and wait for their results, two levels deep. Some are cancelled while they wait.

A workflow's input is a plan: its label, what it waits for, and the runs that it starts. An agent's input is its label.
"""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from ..balancer import eventually
from ..records import Json, Records, Thread
from . import runs
from .conversations.app import ROUTE as AGENT_ROUTE
from .feature import Feature, Visitor, repeated
from .runs import OVER, Run

ROUTES = ("/tree#workflow", "/tree-js#workflow")
# Longer than any chaos run.
FOR_GOOD = 86_400
START_PATIENCE = 30

_PYTHON = """\
import asyncio
import secrets

from everthread import ContextError
from traces import trace


async def workflow(plan, ctx):
    async def collect(start):
        run = await ctx.start(start["route"], start["input"], key=start.get("key"))
        trace(ctx, "started", start["label"], run)
        try:
            return await ctx.result(run)
        except ContextError as error:
            return str(error)

    if plan["asks"]:
        await ctx.ask(plan["label"])
    await ctx.sleep(plan["sleeps"])
    number = await ctx.step("draw", lambda: secrets.token_hex(8))
    return {"number": number, "results": await asyncio.gather(*map(collect, plan["starts"]))}
"""

_JAVASCRIPT = """\
import { randomUUID } from "node:crypto";
import { trace } from "../../traces.mjs";

export default async (plan, ctx) => {
  const collect = async ({ label, route, input, key }) => {
    const run = await ctx.start(route, input, { key });
    trace(ctx, "started", label, run);
    return ctx.result(run).catch((error) => error.message);
  };

  if (plan.asks) await ctx.ask(plan.label);
  await ctx.sleep(plan.sleeps);
  const number = await ctx.step("draw", () => randomUUID());
  return { number, results: await Promise.all(plan.starts.map(collect)) };
};
"""


@dataclass
class Cancel:
    """The client asked for this run to be cancelled."""

    run: str


async def visit(visitor: Visitor) -> None:
    thread, chance = visitor.name_thread(), visitor.chance

    def workflow(name: str, *starts: Json, sleeps: float = 0, asks: bool = False) -> Json:
        label = f"{name} {thread.id} {visitor.signature}"
        plan = {"label": label, "sleeps": sleeps, "asks": asks, "starts": list(starts)}
        return {"label": label, "route": chance.choice(ROUTES), "input": plan}

    def agent(name: str) -> Json:
        label = f"{name} {thread.id} {visitor.signature}"
        return {"label": label, "route": AGENT_ROUTE, "input": label}

    if visitor.in_turn(["cancel", "collect"]) == "cancel":
        waiting = workflow("asker", asks=True), workflow("middle", workflow("sleeper", sleeps=FOR_GOOD))
        root = workflow("root", *waiting, agent("chat"))
        run = await runs.start(visitor, thread, root["route"], root["input"])
        # The cancel meets children that are just starting, or ones that have come to rest.
        await eventually(lambda: thread.traced("started"), START_PATIENCE)
        await asyncio.sleep(chance.choice([0, chance.uniform(0, 2)]))
        await _cancel(visitor, thread, run)
        await _see_children_end(visitor, thread, run)
        return
    keyed = workflow("keyed", workflow("leaf", sleeps=chance.choice([0, 0.3]))) | {"key": "the key"}
    # The key is used twice side by side, and again by the thread's next run.
    for root in (workflow("first", keyed, keyed, agent("chat 0")), workflow("second", keyed, agent("chat 1"))):
        await runs.await_end(visitor, await runs.start(visitor, thread, root["route"], root["input"]))
        if visitor.is_over():
            break


async def _cancel(visitor: Visitor, thread: Thread, run: Run) -> None:
    thread.diary.may_be_cancelled = True
    thread.notes.append(Cancel(run.shown["id"]))
    await visitor.json("POST", f"/api/runs/{run.shown['id']}/cancel")
    await runs.await_end(visitor, run)


async def _see_children_end(visitor: Visitor, thread: Thread, parent: Run) -> None:
    """Cancels only the children of a run that ended in another way, since those would wait for good."""
    for child in (await visitor.json("GET", f"/api/threads?parent={parent.shown['thread_id']}"))["threads"]:
        for shown in (await visitor.json("GET", f"/api/runs?thread_id={child['id']}"))["runs"]:
            run = Run({}, shown)
            if parent.shown["status"] == "cancelled":
                await runs.await_end(visitor, run)
            else:
                await _cancel(visitor, thread, run)
            await _see_children_end(visitor, thread, run)


def a_start_makes_one_child(thread: Thread, _: Records) -> Iterator[str]:
    """One for each call or key, with one run, whose id every replay is given."""
    for parent in thread.family():
        labels = [_label_of(child) for child in parent.children]
        yield from (f"{label!r} was started twice" for label in repeated(labels))
        planned = {start["label"] for plan in _plans(parent).values() for start in plan["starts"]}
        yield from (f"nothing on {parent.id} starts {label!r}" for label in set(labels) - planned)
        runs_of = {_label_of(child): [run["id"] for run in child.runs] for child in parent.children}
        for label, given in sorted({(it.label, it.value) for it in parent.traced("started")}):
            if runs_of.get(label) != [given]:
                yield f"the start of {label!r} gave run {given}, but its child has {runs_of.get(label)}"


def parents_get_their_childrens_outputs(thread: Thread, _: Records) -> Iterator[str]:
    for parent in thread.family():
        children, plans = {_label_of(child): child for child in parent.children}, _plans(parent)
        for end in parent.entries("run_ended"):
            if end.outcome == "completed" and (plan := plans.get(end.body["run"])):
                for start, result in zip(plan["starts"], end.body["output"]["results"], strict=True):
                    child = children.get(start["label"])
                    if not child or not _is_result_of(child, result):
                        yield f"{plan['label']!r} got {result!r}, which is not how {start['label']!r} ended"


def a_cancel_reaches_the_children(thread: Thread, _: Records) -> Iterator[str]:
    for parent in filter(_is_cancelled, thread.family()):
        for child in parent.children:
            for run in (run for run in child.runs if run["status"] not in OVER):
                yield f"the run on {parent.id} is cancelled, but its child {_label_of(child)!r} is {run['status']}"


def started_runs_end_for_a_reason(thread: Thread, _: Records) -> Iterator[str]:
    asked = {cancel.run for cancel in thread.noted(Cancel)}
    below = {child.id for parent in filter(_is_cancelled, thread.family()) for child in parent.children}
    for member in thread.family():
        for run in member.runs:
            if run["status"] == "failed" and not runs.is_given_up(run):
                yield f"run {run['id']} on {member.id} failed with {run.get('failure')}"
            elif run["status"] == "cancelled" and run["id"] not in asked and member.id not in below:
                yield f"run {run['id']} on {member.id} is cancelled, but neither by the client nor with its parent"


def _plans(thread: Thread) -> dict[str, Json]:
    """Those of the thread's workflows, by run."""
    starts = (entry.body for entry in thread.entries("run_started"))
    return {start["run"]: start["input"] for start in starts if isinstance(start.get("input"), dict)}


def _label_of(child: Thread) -> str:
    labels = [plan["label"] for plan in _plans(child).values()] + child.texts
    return labels[0] if labels else ""


def _is_cancelled(thread: Thread) -> bool:
    return any(run["status"] == "cancelled" for run in thread.runs)


def _is_result_of(child: Thread, result: object) -> bool:
    match child.runs:
        case [{"status": "completed"}]:
            output = child.entries("run_ended")[-1].body.get("output")
            return bool(result == (output or child.replies[-1].text))
        case [{"status": "failed", "id": id}]:
            return str(result).startswith(f"The run {id} failed")
        case [{"status": "cancelled", "id": id}]:
            return result == f"The run {id} was cancelled"
    return False


def figures(thread: Thread) -> Iterator[tuple[str, str]]:
    for parent in thread.family():
        yield from (("Child runs", run["status"]) for child in parent.children for run in child.runs)


FEATURE = Feature(
    "child_runs",
    clients=2,
    visit=visit,
    files={"agents/tree/workflow.py": _PYTHON, "agents/tree-js/workflow.mjs": _JAVASCRIPT},
    checks=[
        a_start_makes_one_child,
        parents_get_their_childrens_outputs,
        a_cancel_reaches_the_children,
        started_runs_end_for_a_reason,
    ],
    figures=figures,
)
