import { randomUUID } from "node:crypto";
import { HttpTransportType, HubConnectionBuilder, NullLogger } from "@microsoft/signalr";
import { type ClientOptions, WebSocket } from "ws";
import type { AgwMessage } from "../../src/client/messages.ts";
import type { Gateway } from "./gateway.ts";
import type { ResumableChat, TextListener } from "./side.ts";

/** Without compression, like the peer's socket. */
class PlainSocket extends WebSocket {
  constructor(url: string, protocols: undefined, options: ClientOptions) {
    super(url, protocols, { ...options, perMessageDeflate: false });
  }
}

/** Microsoft's SignalR client on the hub. It never reconnects, which would hide a fault. */
export async function openHub(
  { workerd, key, agent, projectId }: Gateway,
  conversationId: string = randomUUID(),
): Promise<ResumableChat> {
  const connection = new HubConnectionBuilder()
    .withUrl(`${workerd.url}/api/hubs/exec`, {
      transport: HttpTransportType.WebSockets,
      skipNegotiation: true,
      accessTokenFactory: () => key,
      // The client reads this option, which its typings leave out.
      ...{ WebSocket: PlainSocket },
    })
    .configureLogging(NullLogger.instance)
    .build();

  await connection.start();
  await connection.invoke("DispatchCommand", { type: "SettingCommand", projectId, conversationId });

  function run(command: object, onText: TextListener): Promise<void> {
    return new Promise<void>((resolve, reject) => {
      connection.onclose(() => reject(new Error("The hub's socket closed.")));

      connection.on("ReceiveMessage", (message: AgwMessage) => {
        const text = textOf(message);
        if (text) return onText(text);

        const { type, status } = message.additionalProperties ?? {};
        if (type !== "agw-turn-finished") return;

        if (status === "completed") resolve();
        else reject(new Error(`A turn ended with ${JSON.stringify(message)}`));
      });

      connection.invoke("DispatchCommand", command).catch(reject);
    }).finally(() => connection.off("ReceiveMessage"));
  }

  const chat: ResumableChat = {
    conversationId,
    turnId: "",

    send(prompt, onText, images = []): Promise<void> {
      const turnId = randomUUID();
      const target = { conversationId, agentId: agent.id, agentType: 0 };
      const contents = [
        { type: "TextContent", content: prompt },
        ...images.map((uri) => ({ type: "DataContent", uri })),
      ];
      const input = { messageId: randomUUID(), contents };
      chat.turnId = turnId;

      return run({ type: "ExecCommand", ...target, turnId, input }, onText);
    },

    follow: (turnId, onText) => run({ type: "SubscribeTurnCommand", turnId }, onText),
    close: () => void connection.stop(),
  };

  return chat;
}

/** What a message adds to the agent's answer. */
export function textOf({ role, contents }: AgwMessage): string {
  if (role !== "assistant") return "";

  return contents.map((part) => (part.type === "TextContent" ? part.content : "")).join("");
}
