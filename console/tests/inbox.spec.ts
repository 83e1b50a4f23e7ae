import type { Page } from "@playwright/test";

import { ADMIN, ALICE, BOB, call, CAROL, expect, Gate, signIn, test, USERS, withSettings } from "./kit/index.ts";

const AGENT = `---
title: Support
tools: [askUser]
approve: { refund: { by: [staff], share: true }, lookup_order: { by: [staff] } }
handover: [staff]
---
Help.`;
const RIVAL = "staff-of-another-tenant";

const refund = (order_id: string) => call("refund", { order_id, amount: 89 });
const cardsOn = (page: Page) => page.getByRole("main").getByRole("region");
const APPROVE = { name: "Approve", exact: true };

test.use({
  files: {
    ...withSettings(USERS + signIn("bob", RIVAL, 'roles = ["staff"]\ntenant = "zeta"')),
    "agents/support/agent.md": AGENT,
  },
});

test("staff see who asks, when and why, and then what came of it", async ({ page, model, server, open }) => {
  model.reply("Hello.");
  await server.run("t", "An earlier turn, which is private", { token: ALICE });
  model.reply("I will ask.", refund("A-1001")).reply("Refunded.");
  await server.run("t", "My teapot is broken", { token: ALICE });

  await open("/inbox", RIVAL);
  await expect(page.getByRole("heading", { name: "Nothing is waiting for you" })).toBeVisible();
  await open("/inbox", BOB);
  const card = cardsOn(page);
  await expect(card).toContainText(/Support for alice.*just now.*Needs staff.*My teapot is broken.*I will ask.*A-1001/);
  await expect(card).not.toContainText(/private|Open thread|Always/);
  await card.getByRole("button", APPROVE).click();
  await expect(card.getByRole("status")).toHaveText("Approved by bob It was carried out.");

  await page.getByRole("link", { name: "Decisions" }).click();
  const decision = page.getByRole("list", { name: "Decisions" }).getByRole("listitem");
  await expect(decision).toContainText(/Run refund\?.*for alice.*Approved by bob It was carried out/);
  await decision.getByRole("button").click();
  await expect(decision).toContainText("A-1001");
  await expect.poll(() => model.requests.length).toBe(3);
});

test("staff are told when the call that they approved has failed", async ({ page, model, server, open }) => {
  model.reply(call("lookup_order", { order_id: "B-2" })).reply("There is none.");
  await server.run("t", "Where is B-2?", { token: ALICE });
  await open("/inbox", BOB);
  await expect(cardsOn(page)).toContainText("does not share this conversation");
  await cardsOn(page).getByRole("button", APPROVE).click();
  await expect(cardsOn(page).getByRole("status")).toContainText("It was tried, and failed.");
  await expect.poll(() => model.requests.length).toBe(2);
});

test("no card slides under the pointer, whoever answers the one above", async ({ page, model, server, open }) => {
  for (const order of ["A", "B", "C"]) {
    model.reply(refund(order));
    await server.run(order, "Refund it", { token: order === "A" ? ALICE : CAROL });
  }
  model.reply("Done.");
  await open("/inbox", BOB);
  const last = cardsOn(page).last().getByRole("button", APPROVE);
  await expect(last).toBeEnabled();
  const place = () =>
    last.evaluate(
      (button) => button.getBoundingClientRect().top - button.closest(".column")!.getBoundingClientRect().top,
    );
  const before = await place();

  await cardsOn(page).first().getByRole("button", APPROVE).dblclick({ delay: 150 });
  await expect(cardsOn(page).first()).toContainText("It was carried out.");
  const [{ id }] = (await server.api("GET /api/runs?thread_id=B", { token: CAROL })).runs;
  await server.api(`POST /api/runs/${id}/cancel`, { token: CAROL });
  await expect(cardsOn(page).nth(1)).toContainText("No longer waiting");
  expect(await place()).toBe(before);
  expect((await server.api("GET /api/interrupts", { token: BOB })).interrupts).toMatchObject([{ threadId: "C" }]);

  await page.getByRole("button", { name: "Clear 2 done" }).click();
  await expect(cardsOn(page)).toHaveCount(1);
});

test("buttons that have just moved take no click", async ({ page, model, server, open }) => {
  for (const order of ["A", "B"]) {
    model.reply(refund(order));
    await server.run(order, "Refund it", { token: ALICE });
  }
  await page.clock.install();
  await open("/inbox", BOB);
  const last = cardsOn(page).last().getByRole("button", APPROVE);
  await expect(last).toBeEnabled();

  await page.clock.pauseAt(Date.now() + 60_000);
  await cardsOn(page).first().getByRole("button", { name: "Edit arguments" }).press("Enter");
  await expect(last).toBeDisabled();
  await last.click({ force: true });
  await page.clock.resume();
  await cardsOn(page).last().getByRole("button", { name: "Deny" }).click();
  expect((await server.api("GET /api/interrupts", { token: BOB })).interrupts).toHaveLength(2);
});

test("a customer waits for staff, and can withdraw", async ({ page, model, server, chat, open }) => {
  model.reply(refund("A-1001")).reply("Then I leave it.");
  await server.run("t", "Refund it", { token: ALICE });
  await open("/threads/t", ALICE);
  await expect(chat.step("refund")).toContainText("Waiting for staff");
  await expect(cardsOn(page).getByRole("button")).toHaveText(["Withdraw"]);
  await page.getByRole("button", { name: "Withdraw" }).click();

  await expect(chat.replies.last()).toContainText("Then I leave it.");
  await expect(chat.step("refund")).toContainText("Withdrawn");
  expect((await server.api("GET /api/decisions", { token: ALICE })).decisions).toMatchObject([{ withdrawn: true }]);
});

test("one inbox fills by itself, with a count in the title of every page", async ({ page, model, server, open }) => {
  await open("/runs", BOB);
  await expect(page).toHaveTitle("Runs · Everthread");
  model.reply(refund("A-1001"));
  await server.run("approval", "Refund it", { token: ALICE });
  model.reply(call("handOver", { reason: "Wants a person" })).reply("One moment.");
  await server.run("handover", "A person, please", { token: CAROL });
  model.reply(call("askUser", { question: "Which colour?" }));
  await server.run("question", "A teapot", { token: BOB });

  await expect(page).toHaveTitle("(3) Runs · Everthread");
  await page.getByRole("link", { name: "Inbox 3" }).click();
  await expect(cardsOn(page).getByRole("heading")).toHaveText([
    "Run refund?",
    "Handed over: Wants a person",
    "Which colour?",
  ]);
});

test("staff reply to a customer and give the thread back", async ({ browser, page, model, server, chat, open }) => {
  const answering = new Gate();
  model
    .reply(call("handOver", { reason: "Wants a person" }))
    .reply("One moment.")
    .reply(answering, "I am back.");
  await server.run("t", "A person, please", { token: ALICE });
  await open("/threads/t", ALICE);
  await expect(page.getByText("This conversation is with staff")).toBeVisible();

  const desk = await browser.newPage();
  await desk.goto(`${server.url}/console/inbox#token=${BOB}`);
  const card = cardsOn(desk);
  await expect(card).toContainText(/for alice.*A person, please/);
  await card.getByRole("textbox", { name: "Reply" }).fill("This is *Bob*.");
  await desk.keyboard.press("Enter");
  await expect(chat.log.getByRole("article", { name: "Reply of bob" })).toContainText("This is *Bob*.");
  await chat.send("Thank you");
  await expect(card).toContainText("Thank you");

  await card.getByRole("link", { name: "Open thread" }).click();
  await desk.getByRole("textbox", { name: "Reply" }).fill("Goodbye.");
  await desk.keyboard.press("Enter");
  await expect(chat.log.getByRole("article", { name: "Reply of bob" })).toHaveCount(2);
  await expect(desk.getByRole("button", { name: /Thread actions|Good answer|Regenerate/ })).toHaveCount(0);
  await desk.goBack();
  await card.getByRole("button", { name: "Give back" }).click();
  await expect(card).toContainText("You gave it back");
  await desk.close();

  await expect(page.getByText("This conversation is with staff")).toBeHidden();
  await chat.send("And now?");
  answering.open();
  await expect(chat.replies.last()).toContainText("I am back.");
});

test("an edited approval shows the arguments that ran", async ({ page, model, server, open }) => {
  model.reply(refund("A-1001")).reply("Done.");
  await server.run("t", "Refund it", { token: ALICE });
  await open("/inbox", BOB);
  await page.getByRole("button", { name: "Edit arguments" }).click();
  await page.getByRole("textbox", { name: "Arguments" }).fill('{"order_id": "A-1001", "amount": 9}');
  await page.getByRole("button", { name: "Approve with these arguments" }).click();
  await expect(cardsOn(page)).toContainText(/Amount9Approved by bob, as edited It was carried out/);
  await expect.poll(() => model.requests.length).toBe(2);

  await page.getByRole("button", { name: "Clear 1 done" }).press("Enter");
  await expect(page.getByRole("main").locator(":focus")).toHaveCount(1);
});

for (const [who, token, path] of [
  ["staff", BOB, "/inbox"],
  ["staff", BOB, "/threads/t"],
  ["an administrator", ADMIN, "/threads/t"],
]) {
  test(`a reply that ${who} is writing on ${path} outlives the end of the hand-over`, async ({
    page,
    model,
    server,
    open,
  }) => {
    model.reply(call("handOver", { reason: "Wants a person" })).reply("One moment.");
    await server.run("t", "A person, please", { token: ALICE });
    await open(path, token);
    await page.getByRole("textbox", { name: "Reply" }).fill("Hello from staff");
    await server.api("DELETE /api/threads/t/_handover", { token: ALICE });
    await expect(page.getByText(/The hand-over (has )?ended/)).toBeVisible();
    if (token === BOB)
      return expect(page.getByRole("figure", { name: "Your reply" })).toContainText("Hello from staff");

    await page.keyboard.type(", and goodbye\n");
    await expect(page.getByRole("article", { name: "Reply of root" })).toContainText("Hello from staff, and goodbye");
  });
}
