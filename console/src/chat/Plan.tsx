import type { Todo } from "everthread/client";
import { Circle, CircleCheck, CircleDot, ListChecks } from "lucide-react";

import { Disclosure } from "../ui/Disclosure";

const MARKS = {
  pending: { Icon: Circle, label: "To do" },
  in_progress: { Icon: CircleDot, label: "In progress" },
  completed: { Icon: CircleCheck, label: "Done" },
};

export function Todos({ todos }: { todos: Todo[] }) {
  return (
    <ol className="todos plain-list">
      {todos.map(({ content, status }, index) => {
        const { Icon, label } = MARKS[status];
        return (
          <li key={index} data-status={status}>
            <Icon role="img" aria-label={label} />
            {content}
          </li>
        );
      })}
    </ol>
  );
}

export function Plan({ todos, running }: { todos: Todo[]; running: boolean }) {
  const done = todos.filter((todo) => todo.status === "completed").length;
  const summary = (
    <>
      <ListChecks />
      <strong>Plan</strong>
      <span className="gist truncate">{todos.find((todo) => todo.status === "in_progress")?.content}</span>
      <span className="aside">
        {done} of {todos.length} done
      </span>
    </>
  );
  return (
    <section className="plan" aria-label="Plan">
      <Disclosure summary={summary} suggestOpen={running && done < todos.length}>
        <Todos todos={todos} />
      </Disclosure>
    </section>
  );
}
