// A first call to one route on each protocol. The tests run every one of these.

import type { Schemas } from "../api/client";

export interface Snippet {
  protocol: string;
  audience: string;
  language: "bash" | "javascript";
  code: string;
}

const TOKEN = "process.env.EVERTHREAD_TOKEN";
const HEADERS = `const headers = { authorization: \`Bearer \${${TOKEN}}\` };`;

/** Stands for an id that the shell makes anew at each run. */
const FRESH_ID = "<fresh id>";

const js = (value: unknown): string => JSON.stringify(value);
const shellWord = (text: string): string =>
  `'${text.replaceAll("'", `'\\''`).replace(FRESH_ID, () => `'"demo-$(date +%s)-$$"'`)}'`;

const script = (protocol: string, audience: string, code: string): Snippet => ({
  protocol,
  audience,
  language: "javascript",
  code,
});

/** Those of the protocols that the app serves and that can run the route. `url` is the server's. */
export function snippetsFor(
  app: Schemas["App"],
  { route, id, kind, params, chats }: Schemas["Route"],
  url: string,
): Snippet[] {
  // An id that several routes share stands for the first of them.
  const name = app.routes.find((other) => other.id === id)?.route === route ? id : `${id}#${kind}`;
  const values = Object.fromEntries(params.map((param) => [param, "example"]));
  /** A further field of an object, where the route has parameters to put in it. */
  const withValues = (field: string) => (params.length > 0 ? `, ${field}: ${js(values)}` : "");
  const input = { ...values, ...(chats && { messages: [{ role: "user", content: "Hello" }] }) };
  // A workflow or a chain is given the message, and what it returns is the answer.
  const answers = chats || kind !== "graph";
  const serves = (protocol: string) => app.protocols.includes(protocol);

  const snippets: (Snippet | false)[] = [
    {
      protocol: "Agent Protocol",
      audience: "a script or a back end",
      language: "bash",
      code: `curl -N ${shellWord(`${url}/threads/${FRESH_ID}/runs/stream`)} \\
  -H "Authorization: Bearer $EVERTHREAD_TOKEN" \\
  -d ${shellWord(js({ route, input }))}`,
    },
    script(
      "Thread Client API",
      "your own web app",
      `import { createClient } from "everthread/client";

const client = createClient({ url: ${js(url)}, token: ${TOKEN} });
const run = await client.runs.create({ route: ${js(route)}, input: ${js(input)} });
console.log((await client.runs.wait(run.id)).output);`,
    ),
    answers &&
      script(
        "AG-UI",
        "CopilotKit",
        `import { HttpAgent } from "@ag-ui/client";

${HEADERS}
const agent = new HttpAgent({ url: ${js(`${url}/agui/${encodeURIComponent(route)}`)}, headers });
agent.addMessage({ id: crypto.randomUUID(), role: "user", content: "Hello" });
const { result } = await agent.runAgent(${params.length > 0 ? `{ forwardedProps: ${js(values)} }` : ""});
console.log(result ?? agent.messages.at(-1).content);`,
      ),
    answers &&
      serves("ai-sdk") &&
      script(
        "AI SDK",
        "useChat and assistant-ui",
        `import { Chat } from "@ai-sdk/react";
import { DefaultChatTransport } from "ai";

${HEADERS}
const api = ${js(`${url}/ai-sdk/${encodeURIComponent(name)}`)};
const transport = new DefaultChatTransport({ api, headers${params.length > 0 ? `, body: { params: ${js(values)} }` : ""} });
const chat = new Chat({ transport }); // In a component: useChat({ transport })
await chat.sendMessage({ text: "Hello" });
console.log(chat.error ?? chat.lastMessage.parts);`,
      ),
    answers &&
      serves("openai") &&
      script(
        "OpenAI",
        "OpenAI's SDKs, Open WebUI and LibreChat",
        `import OpenAI from "openai";

const client = new OpenAI({ baseURL: ${js(`${url}/v1`)}, apiKey: ${TOKEN} });
const response = await client.responses.create({ model: ${js(name)}, input: "Hello"${withValues("metadata")} });
console.log(response.output_text);`,
      ),
    serves("langgraph") &&
      script(
        "LangGraph",
        "its SDKs and React hooks, and Agent Chat UI",
        `import { Client } from "@langchain/langgraph-sdk";

const client = new Client({ apiUrl: ${js(`${url}/langgraph`)}, apiKey: ${TOKEN} });
const { thread_id } = await client.threads.create();
console.log(await client.runs.wait(thread_id, ${js(name)}, { input: ${js(input)} }));`,
      ),
    answers &&
      serves("mcp") &&
      script(
        "MCP",
        "another agent's host, which calls this as a tool",
        `import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

${HEADERS}
const client = new Client({ name: "my-app", version: "1.0.0" });
await client.connect(new StreamableHTTPClientTransport(new URL(${js(`${url}/mcp`)}), { requestInit: { headers } }));
const result = await client.callTool({ name: ${js(name)}, arguments: { message: "Hello"${withValues("params")} } });
console.log(result.content[0].text);
await client.close();`,
      ),
    answers &&
      serves("a2a") && {
        protocol: "A2A",
        audience: "other agents",
        language: "bash",
        code: `curl ${shellWord(`${url}/a2a/${encodeURIComponent(name)}/`)} \\
  -H "Authorization: Bearer $EVERTHREAD_TOKEN" -H "A2A-Version: 1.0" -H "Content-Type: application/json" \\
  -d ${shellWord(js(a2aRequest(params.length > 0 ? values : undefined)))}`,
      },
  ];
  return snippets.filter((snippet) => snippet !== false);
}

function a2aRequest(metadata: object | undefined): object {
  const message = { messageId: FRESH_ID, role: "ROLE_USER", parts: [{ text: "Hello" }] };
  return { jsonrpc: "2.0", id: 1, method: "SendMessage", params: { message, metadata } };
}
