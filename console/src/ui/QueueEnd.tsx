import { Button } from "./Button";

/** Stands below a queue whose cards linger, where its coming and going moves none of them. */
export function QueueEnd({ waiting, done, onClear }: { waiting: number; done: number; onClear: () => void }) {
  if (done === 0) return null;
  return (
    <div className="queue-end row">
      <span className="muted">{waiting === 0 ? "Nothing more is waiting." : `${waiting} still waiting.`}</span>
      <Button onClick={onClear}>Clear {done} done</Button>
    </div>
  );
}
