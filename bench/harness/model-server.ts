// An OpenAI-compatible model that answers scripts. It runs as a child process of the benchmark.
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "./clock.ts";
import { continuation, deltasOf, promptOf, type Script, scriptIn } from "./script.ts";

/** Sent to the parent after the last delta of each response. */
export interface ModelReport {
  id: number;
  requestedAt: number;
  /** In characters. */
  requestLength: number;
  /** When each delta left. */
  sentAt: number[];
}

const answered = new Set<number>();
const callsMade = new Map<number, number>();

const server = createServer(async (request, response) => {
  const body = await text(request);
  const script = scriptIn(body);

  if (!script) response.writeHead(400).end("The request holds no script.");
  else if ((callsMade.get(script.id) ?? 0) < script.toolCalls) callTool(script, body, response);
  else await answer(script, body, response);
});

function callTool(script: Script, body: string, response: ServerResponse): void {
  const name: string | undefined = JSON.parse(body).tools?.at(-1).function.name;
  const count = (callsMade.get(script.id) ?? 0) + 1;
  const call = { index: 0, id: `call_${count}`, function: { name, arguments: "{}" } };
  if (name) callsMade.set(script.id, count);

  // A request without tools asks for a summary, in which the script must live on.
  const reply = name
    ? choice({ tool_calls: [call] }, "tool_calls")
    : choice({ content: promptOf(script) }, "stop");

  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`${event({ choices: [reply] })}data: [DONE]\n\n`);
}

async function answer(script: Script, body: string, response: ServerResponse): Promise<void> {
  const { id, intervalMs } = script;
  const report: ModelReport = { id, requestedAt: now(), requestLength: body.length, sentAt: [] };
  const deltas = answered.has(id) ? [continuation] : deltasOf(script);
  answered.add(id);

  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(event({ choices: [choice({ role: "assistant", content: "" })] }));

  for (const [index, content] of deltas.entries()) {
    const remaining = report.requestedAt + index * intervalMs - now();
    if (remaining > 0) await sleep(remaining);
    if (response.destroyed) break;

    report.sentAt.push(now());
    response.write(event({ choices: [choice({ content })] }));
  }

  if (!script.staysOpen) {
    const usage = {
      prompt_tokens: 20,
      completion_tokens: deltas.length,
      total_tokens: 20 + deltas.length,
    };

    response.write(event({ choices: [choice({}, "stop")] }));
    response.end(`${event({ choices: [], usage })}data: [DONE]\n\n`);
  }

  process.send?.(report);
}

function choice(delta: object, finishReason: string | null = null): object {
  return { index: 0, delta, logprobs: null, finish_reason: finishReason };
}

function event(fields: object): string {
  const chunk = { id: "chatcmpl-1", object: "chat.completion.chunk", created: 1, model: "fake" };

  return `data: ${JSON.stringify({ ...chunk, ...fields })}\n\n`;
}

// Closing an idle connection could race with a request on it, and cost that side a retry.
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => process.send?.((server.address() as AddressInfo).port));
process.on("disconnect", () => process.exit());
