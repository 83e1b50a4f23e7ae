import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** Stands between a client and the server on loopback, so that a test can take the network away. */
export class Relay {
  readonly #sockets = new Set<Socket>();
  readonly #listener;
  #isCut = false;

  constructor(serverUrl: string) {
    this.#listener = createServer((client) => {
      if (this.#isCut) return void client.destroy();
      const server = connect(Number(new URL(serverUrl).port), "127.0.0.1");
      this.#pass(client, server);
      this.#pass(server, client);
    });
  }

  get url() {
    return `http://127.0.0.1:${(this.#listener.address() as AddressInfo).port}`;
  }

  async start() {
    await once(this.#listener.listen(0, "127.0.0.1"), "listening");
  }

  cut() {
    this.#isCut = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  mend() {
    this.#isCut = false;
  }

  stop() {
    this.cut();
    this.#listener.close();
  }

  #pass(from: Socket, to: Socket) {
    this.#sockets.add(from);
    from.on("error", () => to.destroy()).pipe(to);
  }
}
