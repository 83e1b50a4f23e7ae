import { callsOf, type LiveMessage, type Message } from "everthread/client";

/** A message, with all that came of its tool calls. */
export interface Entry {
  message: LiveMessage;
  calls: Call[];
}

export interface Call {
  id: string;
  name: string;
  /** JSON text, unless the model wrote something else. */
  args: string;
  result?: Message;
  /** What a subagent did for this call. */
  work: Entry[];
}

/** Nests results and subagents' messages under their calls. Those whose call is on an older page are left out. */
export function nest(messages: LiveMessage[]): { entries: Entry[]; calls: Map<string, Call> } {
  const entries: Entry[] = [];
  const calls = new Map<string, Call>();
  for (const message of messages) {
    if (message.tool_call_id) {
      const call = calls.get(message.tool_call_id);
      if (call) call.result = message;
    } else if (!message.silent || message.subagent_id) {
      const made = callsOf(message).map(({ id, function: f }): Call => ({
        id,
        name: f.name,
        args: f.arguments,
        work: [],
      }));
      for (const call of made) calls.set(call.id, call);
      const siblings = message.parent_call_id ? calls.get(message.parent_call_id)?.work : entries;
      siblings?.push({ message, calls: made });
    }
  }
  return { entries, calls };
}
