// Messages that the server has not yet confirmed. They are sent in order, whichever page is open.

import type { NewThread } from "everthread/client";
import { mutate } from "swr";

import { client, freshKey, threadPath } from "../api/client";
import { refreshLists } from "../api/lists";
import { kept } from "../session/kept";
import { Store } from "../ui/store";
import { BLANK, type Draft, draftOn, joined, NEW_THREAD, obstacleTo, type Role } from "./draft";

export interface Unsent extends Draft {
  /** Its idempotency key: a request whose answer was lost may have been stored all the same. */
  key: string;
  role: Role;
  /** The thread to make for it, if it was written on `NEW_THREAD`. */
  opens?: NewThread;
  /** Why the latest attempt failed. */
  error?: string;
}

interface Attempt {
  /** How much of the body has been sent, from 0 to 1. */
  share: number;
  stop: (reason: string) => void;
}

/** Shows a thread that was just made. It is called as the draft moves there, so that no key press falls between. */
export type OnMade = (threadId: string) => void;

const NONE: Unsent[] = [];

/** By key. An unsent message that has none waits for its user. */
export const attempts = new Store<Record<string, Attempt | undefined>>({});

/** The last attempt in each thread's line. It gives the thread's id, which for `NEW_THREAD` one of them may have made. */
const lines = new Map<string, Promise<string>>();

export const outboxOf = (threadId: string): Store<Unsent[]> => kept(`outbox.${threadId}`, NONE);

addEventListener("beforeunload", (event) => {
  if (Object.values(attempts.get()).some(Boolean)) event.preventDefault();
});

export function post(threadId: string, written: Omit<Unsent, "key">, onMade?: OnMade): void {
  const message = { ...written, key: freshKey() };
  outboxOf(threadId).update((unsent) => [...unsent, message]);
  attempt(threadId, message, onMade);
}

export function attempt(threadId: string, message: Unsent, onMade?: OnMade): void {
  const { key, role, text, files } = message;
  const stopping = new AbortController();
  const stop = (reason: string) => stopping.abort(new Error(reason));
  const note = (now: Attempt | undefined) =>
    attempts.update(({ [key]: _, ...all }) => (now ? { ...all, [key]: now } : all));

  async function send(to: string): Promise<string> {
    try {
      stopping.signal.throwIfAborted();
      const obstacle = obstacleTo(message);
      if (obstacle) throw new Error(obstacle);
      if (to === NEW_THREAD) to = await makeThread(message.opens!, onMade);
      const options = { signal: stopping.signal, onProgress: (share: number) => note({ share, stop }) };
      await client.threads.send(to, { key, role, content: text.trim(), attachments: files as File[] }, options);
      remove(to, message);
      void refreshLists();
    } catch (error) {
      const failed = { ...message, error: (error as Error).message };
      outboxOf(to).update((unsent) => unsent.map((other) => (other.key === key ? failed : other)));
      // Those that were written to follow it must not overtake it.
      for (const other of outboxOf(to).get())
        attempts.get()[other.key]?.stop("It follows a message that was not sent.");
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

/** The new thread gets all that is written for it meanwhile. A message that failed earlier stays, for a thread of its own. */
async function makeThread(thread: NewThread, onMade: OnMade | undefined): Promise<string> {
  const id = await client.threads.create(thread);
  // With this at hand, the thread's page has its composer from its first moment.
  await mutate(threadPath(id), await client.threads.get(id));

  const underWay = outboxOf(NEW_THREAD)
    .get()
    .filter(({ key }) => attempts.get()[key]);
  outboxOf(id).set(underWay);
  for (const message of underWay) remove(NEW_THREAD, message);
  draftOn(id, "user").set(draftOn(NEW_THREAD, "user").get());
  draftOn(NEW_THREAD, "user").set(BLANK);
  lines.set(id, lines.get(NEW_THREAD)!);
  lines.delete(NEW_THREAD);
  onMade?.(id);
  return id;
}
