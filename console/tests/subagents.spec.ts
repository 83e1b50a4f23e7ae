import { ALICE, BOB, call, expect, Gate, refuse, test, WITH_USERS } from "./kit/index.ts";

const TODOS = [
  { content: "Ask the clerk", status: "in_progress" },
  { content: "Answer", status: "pending" },
];

test("the plan and a subagent's work show while they happen, however much that has said before a reload", async ({
  page,
  model,
  chat,
  open,
}) => {
  const gate = new Gate();
  const lookups = Array.from({ length: 120 }, (_, n) => call("count", { n }));
  model.reply(call("writeTodos", { todos: TODOS })).reply(call("task", { subagent: "clerk", input: "Teapots?" }));
  model
    .reply(...lookups)
    .reply(...lookups.slice(0, 76))
    .reply("Counting", gate, " gave three.")
    .reply("We have three.");
  await open();
  await chat.start("Any teapots?");

  const clerk = chat.log.getByRole("group", { name: "Subagent clerk" });
  for (const when of ["live", "after a reload"]) {
    await expect(clerk.getByRole("article", { name: "Reply of clerk" }).last()).toHaveText("Counting");
    await expect(clerk.getByRole("button").first()).toContainText("Running");
    await expect(page.getByRole("region", { name: "Plan" }).getByRole("listitem"), when).toHaveText([
      "Ask the clerk",
      "Answer",
    ]);
    // The plan must not depend on an older page.
    await page.route(/messages\?.*depth=3.*offset=200/, (route) => route.abort());
    await page.reload();
  }
  gate.open();
  await expect(chat.replies.last()).toContainText("We have three.");
});

const clerkWith = (more: string) => ({
  "agents/support/subagents/clerk/agent.md": `---\ndescription: Checks the stock.\nbackground: true\nmodel: mock/small\n${more}\n---\nCount.`,
  "agents/support/agent.md": "---\ntitle: Support\nmodel: scripted/default\n---\nHelp.",
  "scripted.yaml":
    "- when: Any cups\n  steps:\n    - call: { task: { subagent: clerk, input: Count the cups } }\n    - say: I have asked.",
});

test.describe("in the background, with a call for staff", () => {
  test.use({
    files: {
      ...WITH_USERS,
      ...clerkWith("tools: [writeTodos]\napprove: { writeTodos: { by: [staff], share: true } }"),
    },
  });

  test("the customer is told whom it waits for, and staff that its task is not the customer's word", async ({
    page,
    model,
    server,
    chat,
    open,
  }) => {
    model.reply(call("writeTodos", { todos: TODOS }));
    await server.run("t", "Any cups?", { token: ALICE });
    await open("/threads/t", ALICE);
    await expect(chat.log.getByRole("group", { name: "Subagent clerk" })).toContainText("Waiting for staff");
    await open("/inbox", BOB);
    await expect(page.getByRole("log", { name: "Shared conversation" })).toHaveText("Given to clerkCount the cups");
  });
});

test.describe("in the background", () => {
  test.use({ files: clerkWith("") });

  for (const [last, state] of [
    ["Three.", "Done"],
    [refuse("No"), "Failed"],
  ] as const) {
    test(`a subagent reads as running until it is ${state}, and its thread is under the parent`, async ({
      page,
      model,
      chat,
      open,
    }) => {
      const gate = new Gate();
      model.reply(gate, last);
      await open();
      await chat.start("Any cups?");
      await expect(chat.replies.last()).toContainText("I have asked.");
      const step = chat.log.getByRole("group", { name: "Subagent clerk" });
      await expect(step).toContainText("Running");
      await page.reload();
      await expect(step).toContainText("Running");
      gate.open();
      await expect(step).toContainText(state);
      await expect(chat.log.getByRole("article", { name: "Report of clerk" })).toBeVisible();

      const parent = page
        .getByRole("navigation", { name: "Threads" })
        .getByRole("listitem")
        .filter({ hasText: "Any cups?" });
      await parent.getByRole("link", { name: "Count the cups" }).click();
      await expect(chat.log.getByRole("article", { name: "User message" })).toHaveText("Count the cups");
    });
  }
});
