import { call, expect, Gate, test } from "./kit/index.ts";

test("a reload in mid-reply comes back to the same view, and the reply goes on", async ({
  page,
  model,
  chat,
  open,
}) => {
  const gate = new Gate();
  model.reply(call("lookup_order", { order_id: "A-1001" })).reply("It left the shop", gate, " on Monday.");
  await open();
  await chat.start("Where is A-1001?");
  await expect(chat.replies.last()).toHaveText("It left the shop");
  const before = await chat.log.ariaSnapshot();

  await page.reload();
  await expect.poll(() => chat.log.ariaSnapshot()).toBe(before);
  gate.open();
  await expect(chat.replies.last()).toHaveText(/^It left the shop on Monday\./);
});

test("a server killed in mid-reply writes it again, in place", async ({ page, model, server, chat, open }) => {
  model
    .reply(call("lookup_order", { order_id: "A-1001" }))
    .reply("Lost words", new Gate())
    .reply("It has shipped.");
  await open();
  await chat.start("Where is A-1001?");
  await expect(chat.replies.last()).toHaveText("Lost words");

  await server.kill();
  await expect(page.getByText("Reconnecting")).toBeVisible();
  await server.start();
  await expect(chat.replies).toHaveText([/^lookup_order/, /^It has shipped\./]);
  await expect(page.getByText("Reconnecting")).toBeHidden();
});
