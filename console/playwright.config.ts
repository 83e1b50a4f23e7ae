import { defineConfig } from "@playwright/test";

const chromium = process.env.EVERTHREAD_TEST_CHROMIUM;
if (!chromium) throw new Error("Run `scripts/test --console`, or set EVERTHREAD_TEST_CHROMIUM to Chromium's path");

export default defineConfig({
  testDir: "tests",
  // Each test has a server and a model of its own.
  fullyParallel: true,
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  timeout: 60_000,
  expect: { timeout: 15_000 },
  use: {
    locale: "en-US",
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: chromium,
      // No name resolves, so neither Chromium nor a page under test reaches beyond this machine.
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
    },
  },
});
