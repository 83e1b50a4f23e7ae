import { ApiError } from "everthread/client";
import { mutate } from "swr";

import { client } from "../api/client";
import { CONSOLE } from "../api/root";

/** All of a browser's tabs share the cookie, so each must hear when another changes it. */
const tabs = new BroadcastChannel(`everthread.session${CONSOLE}`);

export function followOtherTabs(): void {
  tabs.addEventListener("message", ({ data }) => (data === "signed out" ? leave() : void mutate("/api/me")));
}

/** Trades the token for a session in an HttpOnly cookie. The page keeps no copy. */
export async function signIn(token: string): Promise<void> {
  const refused = new Error("The server does not accept that token.");
  // A header cannot hold other characters.
  if (!/^[ -~]+$/.test(token)) throw refused;
  try {
    await client.request("/api/session", { method: "POST", headers: { Authorization: `Bearer ${token}` } });
  } catch (error) {
    throw isSignedOut(error) ? refused : error;
  }
  tell("signed in");
}

export async function signOut(): Promise<void> {
  try {
    await client.request("/api/session", { method: "DELETE" });
  } catch (error) {
    if (!isSignedOut(error)) throw error;
  }
  tell("signed out");
  leave();
}

function tell(news: "signed in" | "signed out"): void {
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a channel reaches only its own origin
  tabs.postMessage(news);
}

/** Loads the page afresh, so that nothing of this user's stays in it. */
function leave(): void {
  sessionStorage.clear();
  location.assign(`${CONSOLE}/`);
}

/** Brings the sign-in back if `error` says that the session has ended. */
export function noticeSignOut(error: unknown): void {
  if (isSignedOut(error)) void mutate("/api/me");
}

function isSignedOut(error: unknown): boolean {
  return error instanceof ApiError && error.status === 401;
}

/** The token of a link from `everthread dev`, which this takes out of the address. */
export function takeLinkToken(): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname + location.search);
  return token;
}
