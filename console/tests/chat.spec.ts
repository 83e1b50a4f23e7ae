import { call, expect, finishWith, Gate, overloaded, refuse, test, think } from "./kit/index.ts";

test("a reply streams in as Markdown, after its reasoning and a tool step", async ({ page, model, chat, open }) => {
  const gate = new Gate();
  model.reply(think("The id is given."), call("lookup_order", { order_id: "A-1001" }));
  model.reply("It has **shipped**.", gate, "\n\n```js\nconst days = 2;\n```");
  await open();
  await chat.start("Where is A-1001?");

  await expect(chat.log.getByRole("strong")).toHaveText("shipped");
  await expect(page.getByRole("button", { name: "Stop", exact: true })).toBeVisible();
  gate.open();
  await expect(chat.replies.last().getByRole("code")).toHaveText("const days = 2;");
  await expect(page.getByRole("button", { name: "Stop", exact: true })).toBeHidden();

  await chat.log.getByRole("button", { name: "Reasoning" }).click();
  await expect(chat.log.getByText("The id is given.")).toBeVisible();
  await chat
    .step("lookup_order")
    .getByRole("button", { name: /lookup_order.* m?s$/ })
    .click();
  await expect(chat.step("lookup_order")).toContainText(/Arguments.*"A-1001".*Result.*cast-iron teapot/s);
});

test("stopping keeps the words so far, and the thread takes its next message", async ({ page, model, chat, open }) => {
  model.reply("Once upon a time", new Gate(), " and ever after").reply("Something shorter.");
  await open();
  await chat.start("Tell me a story");
  await expect(chat.replies).toHaveText(["Once upon a time"]);

  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await expect(chat.log.getByText("Stopped", { exact: true })).toBeVisible();
  await chat.send("Another");
  await expect(chat.replies).toContainText([/Once upon a time.*Stopped before it was finished/, "Something shorter."]);
});

test("a message sent during a run queues, and is answered next", async ({ model, chat, open }) => {
  const gate = new Gate();
  model.reply("Green tea", gate, " it is.").reply("And a cup.");
  await open();
  await chat.start("Green tea, please");
  await expect(chat.replies).toHaveText(["Green tea"]);

  await chat.send("Add a cup");
  await expect(chat.log.getByRole("article").last()).toContainText(/Add a cup.*Queued/);
  gate.open();
  await expect(chat.log.getByRole("article")).toHaveText([
    "Green tea, please",
    /^Green tea it is\./,
    "Add a cup",
    /^And a cup\./,
  ]);
  expect(model.lastRead).toEqual({ role: "user", content: "Add a cup" });
});

test("a reply that a limit has cut says so", async ({ model, chat, open }) => {
  model.reply("The first half", finishWith("length"));
  await open();
  await chat.start("Tell me all");
  await expect(chat.replies).toContainText([/The first half.*Cut short at the output limit/]);
});

test("a model call that is tried again shows its reason and its wait, also after a reload", async ({
  page,
  model,
  chat,
  open,
}) => {
  model.reply(overloaded(50));
  await open();
  await chat.start("Hello");
  const notice = chat.log.getByRole("status");
  await expect(notice).toContainText(/Trying again in \d+ s.*The model is overloaded/);
  await page.reload();
  await expect(notice).toContainText(/Trying again in \d+ s.*The model is overloaded/);
  await chat.field.press("Escape");
  await expect(notice).toHaveText("Stopped");
});

test("a failed run shows the provider's words, and is retried", async ({ model, chat, open }) => {
  model.reply(refuse("This model is retired")).reply("Here I am.");
  await open();
  await chat.start("Hello");
  await expect(chat.log.getByRole("alert")).toContainText("This model is retired");
  await chat.log.getByRole("button", { name: "Retry" }).click();
  await expect(chat.log.getByRole("article")).toHaveText(["Hello", /^Here I am/]);
  await expect(chat.log.getByRole("alert")).toBeHidden();
});

test.describe("with a limit on steps", () => {
  test.use({ files: { "agents/support/agent.md": "---\ntitle: Support\nmax_steps: 1\n---\nHelp." } });

  test("a run that reaches it says so, and can go on", async ({ model, chat, open }) => {
    model.reply(call("lookup_order", { order_id: "A-1001" })).reply("It has shipped.");
    await open();
    await chat.start("Where is it?");
    await expect(chat.log).toContainText("is not finished");
    await chat.log.getByRole("button", { name: "Continue" }).click();
    await expect(chat.replies.last()).toContainText("It has shipped.");
  });
});

test.describe("with a handler", () => {
  const handler = `export default async ({ content }, ctx) => {
    if (content === "bad") throw new Error("out of tea");
    await ctx.injectMessage({ role: "assistant", content: "Fine" });
  };`;
  test.use({ files: { "agents/bot/agent.md": "---\nside_a: handler\n---\n", "agents/bot/handler.mjs": handler } });

  test("a message on which it has failed says so, though the run went on", async ({ server, chat, open }) => {
    await open();
    await chat.start("good", "bot");
    await expect(chat.replies).toHaveCount(1);
    const [{ id }] = (await server.api("GET /api/threads")).threads;
    const messages = ["bad", "next"].map((content) => ({ role: "user", content }));
    await server.api("POST /api/runs", {
      body: { route: "/bot#agent", thread_id: id, if_busy: "enqueue", input: { messages } },
    });
    await expect(chat.log.getByRole("article")).toHaveText([
      "good",
      /^Fine/,
      /^badNot answered: .*out of tea/,
      "next",
      /^Fine/,
    ]);
  });
});
