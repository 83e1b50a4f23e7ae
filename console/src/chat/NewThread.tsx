import type { Agent } from "everthread/client";
import { Bot } from "lucide-react";
import { useState } from "react";

import { useLocation } from "wouter";

import { useAgents, useApp } from "../api/hooks";
import { CONSOLE } from "../api/root";
import { Composer } from "../composer/Composer";
import { NEW_THREAD } from "../composer/draft";

import { useKept } from "../session/kept";
import { threadHref } from "../shell/links";
import { Page, PageHeader } from "../shell/Page";
import { EmptyState } from "../ui/feedback";
import { formatName } from "../ui/format";
import { Pending } from "../ui/Loaded";
import { Logo } from "../ui/Logo";
import { NoModel } from "./NoModel";

const LAST_AGENT = "everthread.agent";
const NO_PARAMS: Record<string, string> = {};

/** Whether it answers what a person writes, and its author wants it offered. */
const isForChat = ({ primary, side_a_backing }: Agent): boolean => primary && side_a_backing !== "human";

export function NewThread() {
  const listed = useAgents();
  const routes = useApp().data?.routes;
  const [chosen, choose] = useState(() => localStorage.getItem(LAST_AGENT));
  const [params, setParams] = useKept("params", NO_PARAMS);
  const [, navigate] = useLocation();

  const agents = listed.data?.agents.filter(isForChat) ?? [];
  const agent = agents.find(({ id }) => id === chosen) ?? agents[0];
  if (!agent) return <Page title="New thread">{listed.data ? <NoAgent /> : <Pending read={listed} />}</Page>;
  const names = routes?.find(({ id }) => id === agent.id)?.params ?? [];

  const given = Object.entries(params).filter(([name, value]) => names.includes(name) && value);
  const opens = { agent_id: agent.id, params: Object.fromEntries(given) };
  // The user may have gone on to another page.
  const show = (id: string) => location.pathname.replace(/\/$/, "") === CONSOLE && navigate(threadHref(id));

  function pick(id: string) {
    choose(id);
    localStorage.setItem(LAST_AGENT, id);
  }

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
          {names.map((name) => (
            <label key={name} className="field">
              {formatName(name)}
              <input
                value={params[name] ?? ""}
                onChange={({ target }) => setParams({ ...params, [name]: target.value })}
              />
            </label>
          ))}
          <Composer threadId={NEW_THREAD} placeholder={`Message ${agent.title}`} opens={opens} onMade={show} />
          {agents.length > 1 && <AgentPicker agents={agents} chosen={agent} onChoose={pick} />}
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

function NoAgent() {
  return (
    <EmptyState icon={Bot} title="There is no agent for you to talk to">
      <p>
        An agent is a file such as <code>agents/helper/agent.md</code>. One that has <code>roles</code> is open only to
        those roles, and one with <code>primary: false</code> is not offered here.
      </p>
    </EmptyState>
  );
}
