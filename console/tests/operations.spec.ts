import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import { ADMIN, ALICE, expect, signIn, test, USERS, withSettings } from "./kit/index.ts";

const ACME = "a-customer-of-acme-ltd";
const ACME_ADMIN = "the-administrator-of-acme";
const SETTINGS = `price = { input = 1000, output = 2000 }
${USERS}${signIn("alice", ACME, 'tenant = "acme"')}${signIn("boss", ACME_ADMIN, 'tenant = "acme"\nadmin = true')}
[[budgets]]
per = "user"
period = "month"
tokens = 2000

[[budgets]]
per = "app"
period = "month"
cost = 100`;
const DIGEST = '---\ntitle: Digest\nschedule: { cron: "0 7 29 2 *", timezone: Europe/Oslo }\n---\nSum up.';

test.use({ files: { ...withSettings(SETTINGS), "agents/digest/agent.md": DIGEST } });

test("each section is shown only to those who may use it", async ({ page, open }) => {
  const sections = page.getByRole("navigation", { name: "Main" }).getByRole("link");
  const everybodys = ["New thread", "Inbox", "Runs", "Usage", "Schedules", "Memory"];
  await open("/", ADMIN);
  await expect(sections).toHaveText([...everybodys, "Feedback", "Jobs", "Agents"]);
  await open("/agents", ACME_ADMIN);
  await expect(sections).toHaveText([...everybodys, "Feedback"]);
  await expect(page.getByText("It is for administrators who belong to no tenant")).toBeVisible();
  await open("/", ALICE);
  await expect(sections).toHaveText(everybodys);
});

test("usage is broken down as far as its reader reaches, beside their budgets", async ({
  page,
  model,
  server,
  open,
}) => {
  const rowsOf = (name: string) => page.getByRole("region", { name }).locator("tbody tr");
  const budgets = page.getByRole("region", { name: "Budgets" }).getByRole("listitem");
  model.reply("One.").reply("Two.").reply("Three.");
  await server.run("a", "Hi", { token: ACME });
  await server.run("a", "Hi", { token: ACME });
  await server.run("b", "Hi", { token: ALICE, agent: "notes" });

  await open("/usage", ADMIN);
  const byDay = page.getByRole("region", { name: "By day" });
  await expect(byDay.getByRole("definition")).toHaveText(["3,702", "3,600", "102", "3.80"]);
  await expect(rowsOf("By agent")).toHaveText(["support2,4682.54", "notes1,2341.27"]);
  await expect(rowsOf("By model")).toHaveText(["mock/small3,7023.80"]);
  await expect(rowsOf("By user")).toHaveText(["alice of acme2,4682.54", "alice1,2341.27"]);
  await expect(rowsOf("By tenant")).toHaveText(["acme2,4682.54", "No tenant1,2341.27"]);
  await expect(budgets).toContainText([
    /alice of acmeUsed up2,468 of 2,000 tokens/,
    /1,234 of 2,000/,
    /The whole app3.80 of 100.00/,
  ]);
  await page.getByRole("combobox", { name: "Measure" }).selectOption("Cost");
  await byDay.locator(".recharts-bar-rectangle path").last().hover();
  await expect(byDay).toContainText("Cost : 3.80");

  await open("/usage", ALICE);
  await expect(rowsOf("By agent")).toHaveText(["notes1,2341.27"]);
  await expect(budgets).toHaveText([/^alice1,234 of 2,000 tokens/]);
  await expect(page.getByRole("region", { name: /By user|By tenant/ })).toHaveCount(0);
});

test("a schedule shows its next time and runs now, and an added one is deleted", async ({
  page,
  model,
  server,
  open,
}) => {
  const schedules = page.getByRole("list", { name: "Schedules" }).getByRole("listitem");
  const body = { route: "/notes#agent", cron: "0 0 29 2 *", input: "Tidy up" };
  await server.api("POST /api/schedules", { body, token: ALICE });
  await open("/schedules", ALICE);
  await expect(schedules).toContainText(["Tidy up"]);
  await schedules.getByRole("button", { name: "Delete schedule" }).click();
  await expect(page.getByRole("dialog")).toContainText("Tidy up");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByRole("heading", { name: "Nothing is scheduled" })).toBeVisible();

  model.reply("All is well.");
  await open("/schedules", ADMIN);
  await expect(schedules).toContainText([/^Digest agent.*Next in .*Feb 2[89], \d{4}.*0 7 29 2 \* in Europe\/Oslo/]);
  await schedules.getByRole("button", { name: "Run now" }).click();
  await expect(page.getByRole("figure", { name: "Output" })).toContainText("All is well.");
});

test("a failed delivery is listed with its cause, and retried", async ({ page, model, server, open }) => {
  let [status, delivered] = [410, false];
  const receiver = createServer((_, response) => {
    delivered ||= status === 200;
    response.writeHead(status).end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  try {
    const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
    const hook = `\n[[webhooks]]\nurl = "${url}"\nsecret = "whsec_${"A".repeat(32)}"\nevents = ["run.completed"]`;
    await server.kill();
    server.write("everthread.toml", server.read("everthread.toml") + hook);
    await server.start();
    model.reply("Hello.");
    await server.run("t", "Hi", { token: ALICE });

    await open("/jobs", ADMIN);
    const jobs = page.getByRole("list", { name: "Failed jobs" }).getByRole("listitem");
    await expect(jobs).toContainText([/Delivery of run.completed.*410.*For alice/]);
    const retried = page.waitForResponse(/retry$/);
    await page.route(/retry$/, (route) => {
      status = 200;
      return route.fallback();
    });
    await jobs.getByRole("button", { name: "Retry" }).click();
    await expect(page.getByRole("heading", { name: "No job has failed" })).toBeVisible();
    expect((await retried).status()).toBe(202);
    await expect.poll(() => delivered).toBe(true);
  } finally {
    receiver.close().closeAllConnections();
  }
});
