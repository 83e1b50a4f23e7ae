import { ALICE, BOB, call, expect, Gate, test, WITH_USERS } from "./kit.ts";

test("a message is answered, although the page adds its own forwardedProps", async ({ page, shop, model }) => {
  model.reply("We have ", "sencha.");
  const run = page.waitForRequest((request) => Boolean(request.postData()?.includes("Any green tea?")));
  await shop.send("Any green tea?");

  await shop.shows("Any green tea?", "We have sencha.");
  expect(model.lastRead).toEqual({ role: "user", content: "Any green tea?" });
  expect((await run).postData()).toContain('"forwardedProps":{"__copilotkitRequestId":');
});

test("a reply grows in the page as the model writes it", async ({ shop, model, page }) => {
  const [first, second] = [new Gate(), new Gate()];
  model.reply("We ", first, "have ", second, "sencha.");
  await shop.send("Any green tea?");
  const reply = page.getByTestId("copilot-assistant-message");
  await expect(reply).toHaveText("We");
  first.open();
  await expect(reply).toHaveText("We have");
  second.open();
  await shop.shows("Any green tea?", "We have sencha.");
});

test("a client tool runs in the page, and the model reads its result", async ({ page, shop, model }) => {
  model.reply(call("client_add_to_basket", { tea: "Sencha" })).reply("Added.");
  await shop.send("I take the sencha");

  await shop.shows("I take the sencha", "Added.");
  await expect(page.getByRole("heading")).toHaveText("Basket: Sencha");
  expect(model.lastRead).toMatchObject({ role: "tool", content: "Sencha is in the basket" });
});

test("a call waits for its approval, and then runs", async ({ page, shop, model }) => {
  model.reply(call("refund", { order_id: "A-1", amount: 8 })).reply("It is on its way.");
  await shop.send("Refund A-1");

  const question = page.getByRole("group", { name: "Run refund?" });
  await expect(question).toBeVisible();
  expect(model.requests).toHaveLength(1);
  await question.getByRole("button", { name: "Allow" }).click();

  await shop.shows("Refund A-1", "It is on its way.");
  await expect(question).toBeHidden();
  expect(model.lastRead).toMatchObject({ role: "tool", content: "Refunded 8 for A-1" });
});

test("after a reload the approval is asked again, and can be denied", async ({ page, shop, model }) => {
  model.reply(call("refund", { order_id: "A-1", amount: 8 })).reply("I left it as it is.");
  await shop.send("Refund A-1");
  const question = page.getByRole("group", { name: "Run refund?" });
  await expect(question).toBeVisible();

  await page.reload();
  await question.getByRole("button", { name: "Deny" }).click();

  await shop.shows("Refund A-1", "I left it as it is.");
  expect(model.lastRead).toMatchObject({ role: "tool", content: expect.stringContaining("denied") });
});

test("after a reload the chat is back, and the model reads each message once", async ({ page, shop, model }) => {
  model.reply(call("client_add_to_basket", { tea: "Sencha" })).reply("Added.");
  await shop.send("I take the sencha");
  await shop.shows("I take the sencha", "Added.");

  await page.reload();
  await shop.shows("I take the sencha", "Added.");
  model.reply("Goodbye.");
  await shop.send("That is all");

  await shop.shows("I take the sencha", "Added.", "That is all", "Goodbye.");
  expect(model.requests.at(-1)).toMatchObject([
    { role: "system" },
    { role: "user", content: "I take the sencha" },
    { role: "assistant", tool_calls: [{ function: { name: "client_add_to_basket" } }] },
    { role: "tool", content: "Sencha is in the basket" },
    { role: "assistant", content: "Added." },
    { role: "user", content: "That is all" },
  ]);
});

test("the page, a tool and the prompt share state, which a reload restores", async ({ page, shop, model }) => {
  const [delivery, currency] = [page.getByText("Delivery:"), page.getByRole("combobox", { name: "Currency" })];
  model
    .reply("Hello.")
    .reply(call("book_delivery", { day: "Friday" }))
    .reply("Booked.");
  await shop.send("Hello");
  await shop.shows("Hello", "Hello.");
  await currency.selectOption("JPY");
  await shop.send("Friday, please");

  await shop.shows("Hello", "Hello.", "Friday, please", "Booked.");
  await expect(delivery).toHaveText("Delivery: Friday");
  expect(model.requests.map(([prompt]) => /prices in (\w+)/.exec(String(prompt?.content))?.[1])).toEqual([
    "EUR",
    "JPY",
    "JPY",
  ]);

  await page.reload();
  await expect(delivery).toHaveText("Delivery: Friday");
  await expect(currency).toHaveValue("JPY");
});

test("the model's questions are answered with an option and with text", async ({ page, shop, model }) => {
  model
    .reply(call("askUser", { question: "Which tea?", options: ["Sencha", "Oolong"] }))
    .reply(call("askUser", { question: "For whom?" }))
    .reply("Wrapped.");
  await shop.send("A gift, please");
  await page.getByRole("group", { name: "Which tea?" }).getByRole("button", { name: "Oolong" }).click();
  await page.getByRole("group", { name: "For whom?" }).getByRole("textbox").fill("My aunt");
  await page.keyboard.press("Enter");

  await shop.shows("A gift, please", "Wrapped.");
  const results = model.requests.at(-1)?.filter(({ role }) => role === "tool");
  expect(results).toMatchObject([{ content: "Oolong" }, { content: "My aunt" }]);
});

test.describe("with a refund that staff approve", () => {
  const agent = "---\napprove: { refund: { by: [staff] } }\nclient_tools: true\n---\nHelp.";
  test.use({
    files: { ...WITH_USERS, "agents/support/agent.md": agent },
    extraHTTPHeaders: { authorization: `Bearer ${ALICE}` },
  });

  test("the page goes on after they have answered on /api", async ({ page, shop, model, server, request }) => {
    model
      .reply(call("refund", { order_id: "A-1", amount: 8 }))
      .reply("It is on its way.")
      .reply("Goodbye.");
    await shop.send("Refund A-1");
    const waiting = page.getByRole("group", { name: "Waiting for staff" });
    await expect(waiting).toBeVisible();

    const asStaff = { headers: { authorization: `Bearer ${BOB}` }, failOnStatusCode: true };
    const { interrupts } = await (await request.get(`${server.url}/api/interrupts`, asStaff)).json();
    const resume = [{ interruptId: interrupts[0].interruptId, status: "resolved", payload: "once" }];
    await request.post(`${server.url}/api/threads/tea/interrupts`, { ...asStaff, data: { resume } });
    const { runs } = await (await request.get(`${server.url}/api/runs`)).json();
    await request.get(`${server.url}/api/runs/${runs[0].id}?wait=30`);

    await waiting.getByRole("button", { name: "Stop waiting" }).click();
    await shop.shows("Refund A-1", "It is on its way.");
    await shop.send("Thank you");
    await shop.shows("Refund A-1", "It is on its way.", "Thank you", "Goodbye.");
    expect(model.requests.at(-1)?.slice(3)).toMatchObject([
      { role: "tool", content: "Refunded 8 for A-1" },
      { role: "assistant", content: "It is on its way." },
      { role: "user", content: "Thank you" },
    ]);
  });
});
