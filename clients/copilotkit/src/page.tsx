// A chat with one tool of its own, state that it shares with the agent, and buttons for approvals and questions. The
// address names the thread, so a reload keeps it.

import { CopilotChat, CopilotKit, useAgent, useFrontendTool, useInterrupt } from "@copilotkit/react-core/v2";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { z } from "zod";

/** The thread's state. A tool sets `delivery`, and the page sets `currency`, which the agent lists in `client_state`. */
type State = { delivery?: string; currency?: string };

function Order() {
  const { agent } = useAgent();
  const state: State = agent.state;
  return (
    <>
      <p>Delivery: {state.delivery ?? "not booked"}</p>
      <label>
        Currency
        <select
          value={state.currency ?? "EUR"}
          onChange={({ target }) => agent.setState({ ...state, currency: target.value })}
        >
          <option>EUR</option>
          <option>JPY</option>
        </select>
      </label>
    </>
  );
}

type QuestionProps = { text?: string; options?: string[]; onAnswer: (answer: string) => void };

function Question({ text, options, onAnswer }: QuestionProps) {
  return (
    <form action={(form) => onAnswer(form.get("answer") as string)}>
      <fieldset>
        <legend>{text}</legend>
        {options?.map((option) => (
          <button key={option} name="answer" value={option}>
            {option}
          </button>
        )) ?? <input name="answer" aria-label="Answer" required />}
      </fieldset>
    </form>
  );
}

function Shop() {
  const [basket, setBasket] = useState("nothing");

  useFrontendTool({
    name: "add_to_basket",
    description: "Put a tea into the customer's basket.",
    parameters: z.object({ tea: z.string() }),
    handler: async ({ tea }) => {
      setBasket(tea);
      return `${tea} is in the basket`;
    },
  });

  useInterrupt({
    render: ({ interrupts, resolve, cancel }) => (
      <>
        {interrupts.map(({ id, reason, message, metadata }) => {
          if (metadata?.by) {
            // Cancelling fetches what came of their answer. If they have not answered yet, it withdraws the request.
            return (
              <fieldset key={id}>
                <legend>Waiting for {metadata.by.join(" or ")}</legend>
                <button onClick={() => cancel(id)}>Stop waiting</button>
              </fieldset>
            );
          }
          if (reason === "question") {
            const options = metadata?.detail.schema?.enum;
            return <Question key={id} text={message} options={options} onAnswer={(answer) => resolve(answer, id)} />;
          }
          return (
            <fieldset key={id}>
              <legend>Run {metadata?.detail.toolName}?</legend>
              <button onClick={() => resolve("once", id)}>Allow</button>
              <button onClick={() => resolve("deny", id)}>Deny</button>
            </fieldset>
          );
        })}
      </>
    ),
  });

  return (
    <>
      <h1>Basket: {basket}</h1>
      <Order />
      <CopilotChat threadId={new URLSearchParams(location.search).get("thread") ?? undefined} />
    </>
  );
}

createRoot(document.querySelector("main")!).render(
  <CopilotKit runtimeUrl="/api/copilotkit" agent="support" enableInspector={false}>
    <Shop />
  </CopilotKit>,
);
