import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

import { ALICE, call, expect, test, WITH_USERS, withSettings } from "./kit/index.ts";
import { LANGGRAPH_PACKAGES, ROOT } from "./kit/paths.ts";

const WS = join(ROOT, "clients/copilotkit/node_modules/ws");
const PROTOCOLS = ["Agent Protocol", "Thread Client API", "AG-UI", "AI SDK", "OpenAI", "LangGraph", "MCP", "A2A"];

test("an agent's page has its prompt, its tools and its subagents", async ({ page, open }) => {
  await open("/agents");
  await page.getByRole("link", { name: "Support agent" }).click();
  await expect(page.getByRole("figure", { name: "Prompt" })).toContainText("You help the customers of a tea shop");
  const refund = page.getByRole("group", { name: "Tool refund" });
  await expect(refund).toContainText("Asks the user");
  await refund.getByRole("button").click();
  await expect(refund).toContainText('"order_id"');

  await page.getByRole("link", { name: "clerk", exact: true }).click();
  await expect(page.getByRole("figure", { name: "Prompt" })).toContainText("Say what is in stock.");
  await expect(page.getByRole("region", { name: "Connect" })).toBeHidden();
});

test("a reply shows the very request behind it, and its thread becomes a case", async ({
  page,
  model,
  server,
  chat,
  open,
}) => {
  model.reply(call("lookup_order", { order_id: "A-1001" })).reply("It has shipped.");
  await server.run("t", "Where is A-1001?");
  await open("/threads/t");
  await page.getByRole("button", { name: "Show the request" }).click();
  const body = page.getByRole("dialog").locator("pre");
  expect(JSON.parse(await body.innerText()).messages).toEqual(model.requests[1]);
  await page.keyboard.press("Escape");

  await chat.choose("Save as a test case");
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download" }).click();
  await page.getByRole("button", { name: "Save in the app's folder" }).click();
  await expect(page.getByRole("dialog").getByRole("status")).toContainText("Saved as cases/thread-t.yaml");
  expect((await download).suggestedFilename()).toBe("thread-t.yaml");
  expect(server.read("cases/thread-t.yaml")).toMatch(/say: Where is A-1001\?.*It has shipped/s);

  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Timeline" }).click();
  await page.getByText("mock/small").first().click();
  await page.getByRole("button", { name: "Show the request" }).click();
  expect(JSON.parse(await body.innerText()).messages).toEqual(model.requests[0]);
});

test.describe("with built-in tools", () => {
  test.use({
    files: {
      "agents/support/agent.md":
        "---\ntools: [runBash]\napprove: { clerk: { by: [staff] } }\nmemory: { writes: ask }\n---\nHelp.",
      "agents/notes/workflow.mjs": "export default () => null;",
    },
  });

  test("those that may ask say so, and a workflow has no task without subagents", async ({ page, open }) => {
    const tools = page.getByRole("group", { name: /^Tool / });
    await open(`/agents?route=${encodeURIComponent("/support#agent")}`);
    await expect(tools.filter({ has: page.locator(".badge") })).toHaveText([
      /^runBash.*May ask the user$/s,
      /^task.*May ask staff$/s,
      /^remember.*May ask the user$/s,
      /^forget.*May ask the user$/s,
    ]);
    await open(`/agents?route=${encodeURIComponent("/notes#workflow")}`);
    await expect(page.getByRole("region", { name: "Tools" })).not.toContainText("task");
  });
});

test.describe("with sign-in", () => {
  test.use({ files: WITH_USERS });

  test("a customer is offered neither", async ({ page, model, server, open }) => {
    model.reply("Hello.");
    await server.run("t", "Hi", { token: ALICE });
    await open("/threads/t", ALICE);
    await page.getByRole("button", { name: "Regenerate" }).waitFor();
    await page.getByRole("button", { name: "Thread actions" }).click();
    await expect(page.getByRole("button", { name: /request|test case|Delete thread/ })).toHaveText(["Delete thread"]);
  });
});

test.describe("with some protocols off", () => {
  test.use({ files: withSettings('[server]\nprotocols = ["mcp"]\npublic_url = "https://agents.example"') });

  test("the snippets are those that are served, at the public address", async ({ page, open }) => {
    await open(`/agents?route=${encodeURIComponent("/notes#agent")}`);
    const connect = page.getByRole("region", { name: "Connect" });
    await expect(connect.getByRole("option")).toHaveText([...PROTOCOLS.slice(0, 3), "MCP"]);
    await expect(connect.locator("pre")).toContainText("https://agents.example/threads/");
  });
});

test.describe("the snippets", () => {
  const node = process.env.EVERTHREAD_TEST_NODE ?? process.execPath;
  const isReady =
    [LANGGRAPH_PACKAGES, WS].every((folder) => existsSync(folder)) &&
    (node !== process.execPath || parseInt(process.versions.node) >= 22);
  test.skip(!process.env.CI && !isReady, "the protocols' clients are not installed, or lack Node 22");
  test.use({
    files: {
      "agents/shop/[branch]/agent.md": "You work in {{ params.branch }}.",
      "agents/notes/workflow.mjs": 'export default () => "It works";',
    },
  });

  for (const route of ["/shop/[branch]#agent", "/notes#workflow"]) {
    test(`for ${route} all run as they are shown`, async ({ page, model, server, open }) => {
      const project = mkdtempSync(join(tmpdir(), "everthread-snippets-"));
      const install = (name: string, from: string) => symlinkSync(from, join(project, "node_modules", name));
      mkdirSync(join(project, "node_modules"));
      for (const name of readdirSync(LANGGRAPH_PACKAGES))
        if (name !== "@ag-ui") install(name, join(LANGGRAPH_PACKAGES, name));
      install("@ag-ui", join(ROOT, "node_modules/@ag-ui"));
      install("ws", WS);
      // A copy, so that it finds `ws` in the project.
      cpSync(join(ROOT, "sdk/node"), join(project, "node_modules/everthread"), { recursive: true });
      const options = { cwd: project, env: { PATH: process.env.PATH, EVERTHREAD_TOKEN: server.localToken } };

      await open(`/agents?route=${encodeURIComponent(route)}`);
      const connect = page.getByRole("region", { name: "Connect" });
      try {
        // The two for a shell run twice, and must start a new thread each time.
        for (const protocol of [...PROTOCOLS, "Agent Protocol", "A2A"]) {
          if (route.endsWith("#agent")) model.reply("It works");
          await connect.getByRole("combobox").selectOption(protocol);
          const code = (await connect.locator("pre").textContent())!;
          const [program, ...args] = code.startsWith("curl")
            ? ["sh", "-c", code]
            : [node, "--input-type=module", "-e", code];
          expect((await promisify(execFile)(program, args, options)).stdout, protocol).toContain("It works");
        }
      } finally {
        rmSync(project, { recursive: true });
      }
      expect((await server.api("GET /api/threads")).total).toBe(PROTOCOLS.length + 2);
      for (const [system] of model.requests) expect(system.content).toContain("You work in example.");
    });
  }
});
