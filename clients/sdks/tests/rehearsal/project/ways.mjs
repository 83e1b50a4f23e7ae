// A chain whose input names one way to call a model or a tool. Each way passes on the text that it is given.
import { createRequire } from "node:module";
import { InMemoryCache } from "@langchain/core/caches";
import { RunnableLambda } from "@langchain/core/runnables";
import { StructuredTool, tool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { z } from "zod";

const require = createRequire(import.meta.url);
const model = new ChatOpenAI({ model: "m", maxRetries: 0 });
const cached = new ChatOpenAI({ model: "m", cache: new InMemoryCache() });
const streaming = new ChatOpenAI({ model: "m", streaming: true });
// Counting tokens would download a table.
streaming.completions.getNumTokens = async () => 1;
const unreachable = new ChatOpenAI({ model: "m", maxRetries: 0, configuration: { baseURL: "http://127.0.0.1:0" } });

const verdict = z.object({ is_fair: z.boolean() });
const ran = ({ label }) => `ran ${label}`;
const fields = (name) => ({ name, description: "Leave a trace.", schema: z.object({ label: z.string() }) });
const plain = tool(ran, fields("plain"));
const withArtifact = tool((args) => [ran(args), 1], {
  ...fields("with_artifact"),
  responseFormat: "content_and_artifact",
});

class Subclassed extends StructuredTool {
  #fields = fields("subclassed");
  name = "subclassed";
  description = "Leave a trace.";

  get schema() {
    return this.#fields.schema;
  }

  async _call(args) {
    return ran(args);
  }
}

const use = (used) => (label) => used.invoke({ type: "tool_call", id: "1", name: used.name, args: { label } });
const structured = (method) => (text) => model.withStructuredOutput(verdict, { name: "Verdict", method }).invoke(text);

async function streamed(text) {
  let whole = "";
  for await (const chunk of await model.stream(text)) whole += chunk.text;
  return whole;
}

async function madeLate(text) {
  const { initChatModel } = await import("langchain/chat_models/universal");
  return (await initChatModel("openai:m")).invoke(text);
}

const WAYS = {
  invoke: (text) => model.invoke(text),
  stream: streamed,
  batch: async (text) => (await model.batch([text]))[0],
  events: (text) => model.streamEvents(text),
  streaming: (text) => streaming.invoke(text),
  "made late": madeLate,
  cached: (text) => cached.invoke(text),
  commonjs: (text) => new (require("@langchain/openai").ChatOpenAI)({ model: "m" }).invoke(text),
  bound: (text) => model.bindTools([plain]).invoke(text),
  schema: structured("jsonSchema"),
  function: structured("functionCalling"),
  unreachable: (text) => unreachable.invoke(text),
  plain: use(plain),
  required: (label) => use(require("@langchain/core/tools").tool(ran, fields("required")))(label),
  with_artifact: use(withArtifact),
  subclassed: use(new Subclassed()),
  runnable: use(RunnableLambda.from(ran).asTool(fields("runnable"))),
};

export const chain = RunnableLambda.from(async ({ way, text }) => {
  const result = await WAYS[way](text);
  return result.text ?? result;
});
