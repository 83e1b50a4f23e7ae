import { readFileSync } from "node:fs";

export const ALICE = "alice-token-for-tests";
export const BOB = "bob-token-for-the-tests";

const SETTINGS = `
${readFileSync(new URL("../app/everthread.toml", import.meta.url), "utf8")}
[[auth.tokens]]
user = "alice"
token = "${ALICE}"

[[auth.tokens]]
user = "bob"
token = "${BOB}"
roles = ["staff"]
`;

/** Files that give the app sign-in. Bob is staff. */
export const WITH_USERS = { "everthread.toml": SETTINGS };
