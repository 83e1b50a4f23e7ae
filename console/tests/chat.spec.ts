import { call, expect, Gate, refuse, test, think } from "./kit/index.ts";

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

test("the plan and a subagent's work show while they happen", async ({ page, model, chat, open }) => {
  const gate = new Gate();
  const todos = [
    { content: "Ask the clerk", status: "in_progress" },
    { content: "Answer", status: "pending" },
  ];
  model.reply(call("writeTodos", { todos })).reply(call("task", { subagent: "clerk", input: "Teapots?" }));
  model.reply("Counting", gate, " gave three.").reply("We have three.");
  await open();
  await chat.start("Any teapots?");

  await expect(page.getByRole("region", { name: "Plan" }).getByRole("listitem")).toHaveText([
    "Ask the clerk",
    "Answer",
  ]);
  const clerk = chat.log.getByRole("group", { name: "Subagent clerk" });
  await expect(clerk.getByRole("article", { name: "Reply of clerk" })).toHaveText("Counting");
  gate.open();
  await expect(chat.replies.last()).toContainText("We have three.");
});

test("stopping keeps the words so far, and the thread takes its next message", async ({ page, model, chat, open }) => {
  model.reply("Once upon a time", new Gate(), " and ever after").reply("Something shorter.");
  await open();
  await chat.start("Tell me a story");
  await expect(chat.replies).toHaveText(["Once upon a time"]);

  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await expect(chat.log.getByText("Stopped")).toBeVisible();
  await chat.send("Another");
  await expect(chat.replies).toContainText(["Once upon a time", "Something shorter."]);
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

test("an attachment reaches the model, and opens from the message", async ({ page, model, chat, open }) => {
  model.reply("That is a receipt.");
  await open();
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Attach files" }).click();
  await (await chooser).setFiles({ name: "receipt.txt", mimeType: "text/plain", buffer: Buffer.from("One teapot") });
  await expect(page.getByRole("list", { name: "Files to send" })).toContainText("receipt.txt");
  await chat.start("What is this?");

  await expect(chat.replies).toContainText(["That is a receipt."]);
  expect(JSON.stringify(model.lastRead)).toContain("One teapot");
  const tab = page.context().waitForEvent("page");
  await chat.log.getByRole("link", { name: "receipt.txt" }).click();
  await expect((await tab).getByText("One teapot")).toBeVisible();
});

test("a failed model call shows the provider's words", async ({ model, chat, open }) => {
  model.reply(refuse("This model is retired"));
  await open();
  await chat.start("Hello");
  await expect(chat.log.getByRole("alert")).toContainText("This model is retired");
});
