import base from "../../console/playwright.config.ts";

export default { ...base, globalSetup: "./tests/install.ts" };
