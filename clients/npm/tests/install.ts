// Packs sdk/node and installs it into a copy of `app`, outside the checkout, so that it has only what it declares.

import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const HERE = resolve(import.meta.dirname, "..");

export default function install() {
  const app = (process.env.INSTALLED_APP = mkdtempSync(join(tmpdir(), "everthread-npm-")));
  cpSync(join(HERE, "app"), app, { recursive: true });
  for (const pins of ["package.json", "package-lock.json"]) cpSync(join(HERE, pins), join(app, pins));
  const npm = (...args: string[]) => execFileSync("npm", args, { cwd: app, encoding: "utf8", stdio: "pipe" }).trim();
  const packed = npm("pack", resolve(HERE, "../../sdk/node"));
  npm("install", "--omit=dev", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund", `./${packed}`);
  return () => rmSync(app, { recursive: true });
}
