// A chat. "Ask first" in a message makes it ask.
// "Sort first" makes a model call whose reply stays out of the state, and "Think first" one that is also tagged nostream.
// "Draft first" makes it drop one reply, and put the words of the next into a message of its own.
// "Answer twice" makes two calls at once, and "Answer again" one after the other.
// "Sum up" puts a summary in the place of the earlier messages.
import { RemoveMessage } from "@langchain/core/messages";
import { Annotation, interrupt, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";

export const model = new ChatOpenAI({ model: "m", maxRetries: 0 });

const Chat = Annotation.Root({ ...MessagesAnnotation.spec, answer: Annotation() });

const confirm = ({ messages }) => ({
  answer: messages.at(-1).text.includes("Ask first") ? interrupt("Shall I go on?") : "none",
});

async function reply({ messages, answer }) {
  const prompt = [["system", `The answer is ${answer}.`], ...messages];
  if (messages.at(-1).text.includes("Sort first")) await model.invoke(prompt);
  if (messages.at(-1).text.includes("Think first")) await model.invoke(prompt, { tags: ["nostream"] });
  if (messages.at(-1).text.includes("Sum up")) {
    const summedUp = [new RemoveMessage({ id: "__remove_all__" }), ["user", "A summary."], messages.at(-1)];
    return { messages: [...summedUp, await model.invoke(prompt)] };
  }
  if (messages.at(-1).text.includes("Answer again")) {
    return { messages: [await model.invoke(prompt), await model.invoke(prompt)] };
  }
  if (messages.at(-1).text.includes("Answer twice")) return { messages: await model.batch([prompt, prompt]) };
  if (messages.at(-1).text.includes("Draft first")) {
    await model.invoke(prompt);
    return { messages: [{ role: "assistant", content: (await model.invoke(prompt)).text }] };
  }
  return { messages: [await model.invoke(prompt)] };
}

export const graph = new StateGraph(Chat).addSequence({ confirm, reply }).addEdge(START, "confirm").compile();
