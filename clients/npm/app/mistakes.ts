// What the package's types must refuse. The type check fails if one of these lines is accepted.

import type { Client, Frame, Message, Prompt } from "everthread/client";

export function mistakes(client: Client, message: Message, prompt: Prompt, frame: Frame) {
  return [
    // @ts-expect-error A thread needs an agent.
    client.threads.create({ tags: [] }),
    // @ts-expect-error There is no such filter.
    client.runs.list({ agent: "support" }),
    // @ts-expect-error There is no such role.
    message.role === "bot",
    // @ts-expect-error The content may be null.
    message.content.length,
    // @ts-expect-error A question is about no tool.
    prompt.kind === "question" && prompt.detail.toolName,
    // @ts-expect-error A status has no chunk.
    frame.type === "thread_status" && frame.chunk,
  ];
}
