import { ADMIN, ALICE, call, expect, test, WITH_USERS } from "./kit/index.ts";

test("a turn is regenerated, edited and forked", async ({ page, model, server, chat, open }) => {
  const said = chat.log.getByRole("article");
  model.reply("One.").reply("Two.").reply("Two again.").reply("Anew.");
  await server.run("t", "First");
  await server.run("t", "Second");
  await open("/threads/t");
  await chat.replies.last().getByRole("button", { name: "Regenerate" }).dblclick({ delay: 150 });
  await expect(said).toHaveText(["First", /^One\./, "Second", /^Two again\./]);

  await chat.replies.first().getByRole("button", { name: "Regenerate" }).click();
  await expect(page.getByRole("dialog")).toContainText("Every later message is deleted");
  await page.keyboard.press("Escape");
  await chat.replies.first().getByRole("button", { name: "Fork from here" }).click();
  await expect(said).toHaveText(["First", /^One\./]);
  await page.getByRole("link", { name: "Thread that it was forked from" }).click();
  await expect(said).toHaveCount(4);

  await said.first().getByRole("button", { name: "Edit message" }).click();
  await page.getByRole("textbox", { name: "Edited message" }).fill("Changed");
  await page.reload();
  await page.getByRole("button", { name: "Save and send" }).click();
  await expect(said).toHaveText(["Changed", /^Anew\./]);
  await expect(chat.field).toBeFocused();
  await chat.choose("Fork");
  await page.getByRole("dialog").getByRole("button", { name: "Fork" }).click();
  await expect(chat.threads).toHaveCount(3);
});

test.describe("with sign-in", () => {
  test.use({ files: WITH_USERS });

  test("a rating stays on its reply, and reaches the administrator", async ({ page, model, server, chat, open }) => {
    model.reply("One.").reply("Two.");
    await server.run("t", "First", { token: ALICE });
    await server.run("t", "Second", { token: ALICE });
    await open("/threads/t", ALICE);
    await chat.replies.first().getByRole("button", { name: "Good answer" }).click();
    await chat.replies.last().getByRole("button", { name: "Bad answer" }).click();
    await page.getByRole("textbox", { name: "What was wrong?" }).fill("Wrong order");
    await page.getByRole("button", { name: "Send comment" }).click();
    await expect(page.getByRole("dialog")).toBeHidden();
    await page.reload();
    await expect(chat.log.getByRole("button", { pressed: true })).toHaveCount(2);

    await open("/feedback", ADMIN);
    const ratings = page.getByRole("list", { name: "Ratings" }).getByRole("listitem");
    await expect(ratings).toHaveText([/^BadWrong order.*for alice/, /^Good/]);
    await page.getByRole("combobox", { name: "Filter by rating" }).selectOption("Bad");
    await expect(ratings).toHaveCount(1);
    await ratings.getByRole("button", { name: "The answer that was rated" }).click();
    await expect(ratings.locator("pre")).toHaveText("Two.");

    const [{ message_id }] = (await server.api("GET /api/feedback?score=-1", { token: ADMIN })).feedback;
    await server.api(`DELETE /api/threads/t/messages/${message_id}`, { token: ALICE });
    await page.reload();
    await ratings.getByRole("button", { name: "The answer that was rated" }).click();
    await expect(ratings).toContainText("It has since been deleted");
  });
});

test.describe("with a schema and a state", () => {
  test.use({
    files: {
      "agents/reader/agent.md": "---\ntitle: Reader\noutput: { type: object, required: [total] }\n---\nRead.",
      "agents/reader/tools/note.mjs":
        'export const description = "Notes.";\nexport default (_, ctx) => ctx.setState({ cart: ["Sencha"] }).then(() => "ok");',
    },
  });

  test("a checked answer shows as fields, and the state on its tab", async ({ page, model, chat, open }) => {
    model.reply(call("note", {})).reply('{"vendor_name": "Tea & Co", "total": 12345678901234567890}');
    await open();
    await chat.start("Read it", "Reader");
    const answer = chat.log.getByRole("figure", { name: "Answer" });
    await expect(answer.getByRole("term")).toHaveText(["Vendor name", "Total"]);
    await expect(answer.getByRole("definition")).toHaveText(["Tea & Co", "12345678901234567890"]);
    await answer.getByRole("button", { name: "JSON", exact: true }).click();
    await expect(answer).toContainText('"vendor_name": "Tea & Co"');

    await page.getByRole("link", { name: "State" }).click();
    await expect(page.getByRole("figure", { name: "Shared state" })).toContainText("CartSencha");
  });
});
