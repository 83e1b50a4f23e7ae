import type { Page } from "@playwright/test";

/** The parts of a thread's page that most tests need. */
export class Chat {
  readonly log;
  readonly replies;
  readonly #page: Page;

  constructor(page: Page) {
    this.#page = page;
    this.log = page.getByRole("log", { name: "Conversation" });
    this.replies = this.log.getByRole("article", { name: "Agent message" });
  }

  /** On the page for a new thread. */
  async start(text: string, agent = "Support") {
    await this.#page.getByRole("radio", { name: agent }).check();
    await this.send(text);
    await this.log.waitFor();
  }

  async send(text: string) {
    await this.#page.getByRole("textbox", { name: "Message" }).fill(text);
    await this.#page.keyboard.press("Enter");
  }

  step(tool: string) {
    return this.log.getByRole("group", { name: `Tool ${tool}` });
  }
}
