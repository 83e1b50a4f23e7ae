import type { Page } from "@playwright/test";

/** The parts of a thread's page that most tests need. */
export class Chat {
  readonly log;
  readonly replies;
  readonly field;
  readonly outbox;
  /** The links in the sidebar's list. */
  readonly threads;
  readonly #page: Page;

  constructor(page: Page) {
    this.#page = page;
    this.log = page.getByRole("log", { name: "Conversation", exact: true });
    this.field = page.getByRole("textbox", { name: "Message", exact: true });
    this.outbox = page.getByRole("list", { name: "Messages to send" });
    this.threads = page.getByRole("navigation", { name: "Threads" }).getByRole("link");
    this.replies = this.log.getByRole("article", { name: "Agent message" });
  }

  /** On the page for a new thread. */
  async start(text: string, agent = "Support") {
    await this.#page.getByRole("radio", { name: agent }).check();
    await this.send(text);
    await this.log.waitFor();
  }

  async send(text: string) {
    await this.field.fill(text);
    await this.#page.keyboard.press("Enter");
  }

  async attach(name: string, mimeType: string, buffer: Buffer) {
    const chooser = this.#page.waitForEvent("filechooser");
    await this.#page.getByRole("button", { name: "Attach files" }).click();
    await (await chooser).setFiles({ name, mimeType, buffer });
  }

  /** Picks from the menu in the thread's header. */
  async choose(action: string) {
    await this.#page.getByRole("button", { name: "Thread actions" }).click();
    await this.#page.getByRole("button", { name: action, exact: true }).click();
  }

  step(tool: string) {
    return this.log.getByRole("group", { name: `Tool ${tool}` });
  }
}
