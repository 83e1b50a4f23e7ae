import { readFileSync } from "node:fs";

export const ALICE = "alice-token-for-tests";
export const BOB = "bob-token-for-the-tests";
export const CAROL = "carol-token-for-tests";
export const ADMIN = "admin-token-for-tests";

const SETTINGS = readFileSync(new URL("../app/everthread.toml", import.meta.url), "utf8");

/** A file that adds to the app's settings. */
export const withSettings = (toml: string) => ({ "everthread.toml": `${SETTINGS}\n${toml}` });

export const signIn = (user: string, token: string, more = "") =>
  `\n[[auth.tokens]]\nuser = "${user}"\ntoken = "${token}"\n${more}\n`;

/** Alice and Carol are customers, and Bob is staff. */
export const USERS =
  signIn("alice", ALICE) +
  signIn("bob", BOB, 'roles = ["staff"]') +
  signIn("carol", CAROL) +
  signIn("root", ADMIN, "admin = true");

export const WITH_USERS = withSettings(USERS);
