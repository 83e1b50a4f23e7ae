import type { Agent, Outgoing } from "everthread/client";
import { Bot } from "lucide-react";
import { useRef, useState } from "react";
import { useLocation } from "wouter";

import { client } from "../api/client";
import { useAgents } from "../api/hooks";
import { Page, PageHeader } from "../shell/Page";
import { threadHref } from "../threads/links";
import { EmptyState, ErrorNotice, Loading } from "../ui/feedback";
import { Logo } from "../ui/Logo";
import { Composer } from "./Composer";
import { NoModel } from "./NoModel";

const LAST_AGENT = "everthread.agent";

export function NewThread() {
  const { data, error } = useAgents();
  const [chosen, choose] = useState(() => localStorage.getItem(LAST_AGENT));
  const [, navigate] = useLocation();
  // Kept so that sending again after a failure leaves no empty thread behind.
  const created = useRef<{ agent: string; thread: string }>(undefined);

  if (!data) return <Page title="New thread">{error ? <ErrorNotice error={error} /> : <Loading />}</Page>;
  const { agents } = data;
  const agent = agents.find(({ id }) => id === chosen) ?? agents.find(({ primary }) => primary) ?? agents[0];
  if (!agent) {
    return (
      <Page title="New thread">
        <EmptyState icon={Bot} title="There is no agent for you to talk to">
          <p>
            An agent is a file such as <code>agents/helper/agent.md</code>. One that has <code>roles</code> is open only
            to those roles.
          </p>
        </EmptyState>
      </Page>
    );
  }

  const start = async (message: Outgoing) => {
    if (created.current?.agent !== agent.id)
      created.current = { agent: agent.id, thread: await client.threads.create({ agent_id: agent.id }) };
    await client.threads.send(created.current.thread, message);
    localStorage.setItem(LAST_AGENT, agent.id);
    navigate(threadHref(created.current.thread));
  };

  return (
    <>
      <PageHeader title="New thread" />
      <div className="page-body welcome">
        <div className="column stack">
          <header>
            <Logo size={44} />
            <h2>{agent.title}</h2>
            <p className="muted">{agent.description ?? "What would you like to do?"}</p>
          </header>
          <Composer draftName="new" placeholder={`Message ${agent.title}`} onSend={start} />
          {agents.length > 1 && <AgentPicker agents={agents} chosen={agent} onChoose={choose} />}
          {agent.scripted && <NoModel expanded />}
        </div>
      </div>
    </>
  );
}

function AgentPicker({ agents, chosen, onChoose }: { agents: Agent[]; chosen: Agent; onChoose: (id: string) => void }) {
  return (
    <div className="agent-picker row" role="radiogroup" aria-label="Agent">
      {agents.map(({ id, title, description }) => (
        <label key={id} title={description ?? undefined}>
          <input type="radio" name="agent" checked={id === chosen.id} onChange={() => onChoose(id)} />
          <Bot />
          <span className="truncate">{title}</span>
        </label>
      ))}
    </div>
  );
}
