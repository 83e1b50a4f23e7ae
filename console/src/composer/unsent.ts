// Messages that the server has not yet confirmed. They are sent in order, whichever page is open.

import { client, freshKey } from "../api/client";
import { refreshLists } from "../api/lists";
import { kept } from "../session/kept";
import { Store } from "../ui/store";
import { BLANK, type Draft, draftOn, joined, NEW_THREAD, obstacleTo, type Role } from "./draft";

export interface Unsent extends Draft {
  /** Its idempotency key: a request whose answer was lost may have been stored all the same. */
  key: string;
  role: Role;
  /** Why the latest attempt failed. */
  error?: string;
}

interface Attempt {
  /** How much of the body has been sent, from 0 to 1. */
  share: number;
  stop: () => void;
}

/** How a first message gets its thread. */
export interface Maker {
  /** Gives the new thread's id. */
  make: () => Promise<string>;
  /** Shows the thread. It is called in the same moment as the draft moves there, so that no key press falls between. */
  open: (threadId: string) => void;
}

const NONE: Unsent[] = [];

/** By key. An unsent message that has none waits for its user. */
export const attempts = new Store<Record<string, Attempt | undefined>>({});

/** The last attempt in each thread's line. It gives the thread's id, which for `NEW_THREAD` one of them may have made. */
const lines = new Map<string, Promise<string>>();

export const outboxOf = (threadId: string): Store<Unsent[]> => kept(`outbox.${threadId}`, NONE);

addEventListener("beforeunload", (event) => {
  if (Object.values(attempts.get()).some(Boolean)) event.preventDefault();
});

/** `maker` is needed for `NEW_THREAD`. */
export function post(threadId: string, role: Role, draft: Draft, maker?: Maker): void {
  const message = { ...draft, role, key: freshKey() };
  outboxOf(threadId).update((unsent) => [...unsent, message]);
  attempt(threadId, message, maker);
}

export function attempt(threadId: string, message: Unsent, maker?: Maker): void {
  const { key, role, text, files } = message;
  const stopping = new AbortController();
  const stop = () => stopping.abort(new Error("You stopped it."));
  const note = (now: Attempt | undefined) =>
    attempts.update(({ [key]: _, ...all }) => (now ? { ...all, [key]: now } : all));

  async function send(to: string): Promise<string> {
    try {
      const obstacle = obstacleTo(message);
      if (obstacle) throw new Error(obstacle);
      if (to === NEW_THREAD) to = moveIn(await maker!.make(), maker!);
      const options = { signal: stopping.signal, onProgress: (share: number) => note({ share, stop }) };
      await client.threads.send(to, { key, role, content: text.trim(), attachments: files as File[] }, options);
      remove(to, message);
      void refreshLists();
    } catch (error) {
      const failed = { ...message, error: (error as Error).message };
      outboxOf(to).update((unsent) => unsent.map((other) => (other.key === key ? failed : other)));
    }
    note(undefined);
    return to;
  }
  note({ share: 0, stop });
  lines.set(threadId, (lines.get(threadId) ?? Promise.resolve(threadId)).then(send));
}

export function remove(threadId: string, { key }: Unsent): void {
  outboxOf(threadId).update((unsent) => {
    const rest = unsent.filter((message) => message.key !== key);
    return rest.length > 0 ? rest : NONE;
  });
}

/** Puts a message back into the draft, before whatever has been typed since. */
export function takeBack(threadId: string, message: Unsent): void {
  draftOn(threadId, message.role).update((draft) => joined(message, draft));
  remove(threadId, message);
}

/** Gives a thread that was just made all that was written for it meanwhile. */
function moveIn(threadId: string, maker: Maker): string {
  const [draft, outbox] = [draftOn(NEW_THREAD, "user"), outboxOf(NEW_THREAD)];
  draftOn(threadId, "user").set(draft.get());
  outboxOf(threadId).set(outbox.get());
  lines.set(threadId, lines.get(NEW_THREAD)!);
  draft.set(BLANK);
  outbox.set(NONE);
  lines.delete(NEW_THREAD);
  maker.open(threadId);
  return threadId;
}
