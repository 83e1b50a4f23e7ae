// `#websocket` everywhere but in Node.

export const { WebSocket } = globalThis;
