import { Agent, get, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { now } from "../harness/clock.ts";
import { interleave, times } from "../harness/statistics.ts";
import { startGateway } from "../sides/gateway.ts";
import { systemPrompt } from "../sides/side.ts";
import { atLeastTimes, type Row } from "./row.ts";

const connections = 16;

export const throughput: Row = async (stage) => {
  const [{ agent, key, workerd }, bare] = await Promise.all([
    startGateway(stage),
    stage.start("bare"),
  ]);

  await bare.query(
    `create table agents (id text primary key, name text, prompt text);
     insert into agents values ('${agent.id}', '${agent.name}', '${systemPrompt}')`,
  );

  const durationMs = stage.size(2000, 500);
  const samplers = {
    ours: () => requestRate(`${workerd.url}/api/agents/${agent.id}`, key, durationMs),
    peer: () => requestRate(`${bare.url}/${agent.id}`, key, durationMs),
  };

  // The first round warms both up.
  await interleave(1, samplers);

  return [
    {
      measure: `Reads of an agent, ${connections} connections`,
      unit: "a second",
      ...(await interleave(stage.size(5, 1), samplers)),
      against: "a bare Worker",
      higherIsBetter: true,
      target: atLeastTimes(0.7),
    },
  ];
};

/** On node:http, since `fetch` costs the client about as much as a request costs the server. */
async function requestRate(url: string, key: string, durationMs: number): Promise<number> {
  const agent = new Agent({ keepAlive: true });
  const options = { agent, headers: { authorization: `Bearer ${key}` } };
  const start = now();
  let answered = 0;

  async function keepAsking(): Promise<void> {
    while (now() - start < durationMs) {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        get(url, options, resolve).on("error", reject);
      });

      const body = await text(response);
      if (!body.includes(systemPrompt)) throw new Error(`${url} answered ${body}`);
      answered++;
    }
  }

  await Promise.all(times(connections, keepAsking)).finally(() => agent.destroy());

  return (answered * 1000) / (now() - start);
}
