import { randomUUID } from "node:crypto";
import { SendMessageRequest, TaskState } from "@a2a-js/sdk";
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
} from "@a2a-js/sdk/client";
import type { Way } from "../rows/cpu.ts";
import { ownConnection } from "../sides/http.ts";

/** The official client, which reads the agent's card first. */
export const open: Way = async ({ workerd, key, agent }) => {
  const contextId = randomUUID();

  const fetchImpl: typeof fetch = (url, init) =>
    fetch(url, {
      ...init,
      headers: { ...init?.headers, ...ownConnection, authorization: `Bearer ${key}` },
    });

  const client = await new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  }).createFromUrl(`${workerd.url}/a2a/${agent.name}/`);

  return {
    async send(text, onText, images = []): Promise<void> {
      const files = images.map((uri) => ({ raw: uri.split(",")[1], mediaType: "image/png" }));
      const parts = [{ text }, ...files];
      const message = { messageId: randomUUID(), contextId, role: "ROLE_USER", parts };
      let state: TaskState | undefined;

      for await (const { payload } of client.sendMessageStream(
        SendMessageRequest.fromJSON({ message }),
      )) {
        if (payload?.$case === "statusUpdate") state = payload.value.status?.state;
        if (payload?.$case !== "artifactUpdate") continue;

        for (const { content } of payload.value.artifact?.parts ?? []) {
          if (content?.$case === "text") onText(content.value);
        }
      }

      if (state !== TaskState.TASK_STATE_COMPLETED)
        throw new Error(`A task ended in state ${state}.`);
    },
    close: () => {},
  };
};
