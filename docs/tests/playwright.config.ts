import base from "../../console/playwright.config.ts";

export default { ...base, testDir: ".", timeout: 180_000 };
