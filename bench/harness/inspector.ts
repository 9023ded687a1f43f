import { EventEmitter, once } from "node:events";
import { WebSocket } from "ws";
import type { Workerd } from "./workerd.ts";

/** V8's inspector in the gateway's isolate. */
export interface Inspector {
  call<Result>(method: string, params?: object): Promise<Result>;
  close(): void;
}

export async function openInspector({ miniflare }: Workerd): Promise<Inspector> {
  const socket = new WebSocket(new URL("/core:user:gateway", await miniflare.getInspectorURL()));
  const answers = new EventEmitter();
  const closing = new AbortController();
  let lastId = 0;

  socket.on("message", (data) => {
    const answer = JSON.parse(String(data));
    answers.emit(String(answer.id), answer);
  });
  socket.on("close", (_, reason) => closing.abort(`The inspector has closed. ${reason}`));
  await once(socket, "open");

  return {
    async call(method, params = {}) {
      const id = ++lastId;
      socket.send(JSON.stringify({ id, method, params }));

      const [{ result, error }] = await once(answers, String(id), { signal: closing.signal });
      if (error) throw new Error(`${method} failed: ${error.message}`);

      return result;
    },
    close: () => socket.close(),
  };
}
