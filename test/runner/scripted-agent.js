// A small ACP agent. A prompt that is a JSON list is its script, and any other prompt it repeats.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk/unstable";

const modeIds = ["default", "plan", "read-only", "agent-full-access"];
const modes = { currentModeId: "default", availableModes: modeIds.map((id) => ({ id, name: id })) };
const never = () => new Promise(() => {});

/**
 * `host` is a process, or what stands in for one. Its variable ANSWERS replaces the answers to
 * requests, by method: with `{result}`, with `{code}` for an error, or with `{}` for none.
 */
export function serveScriptedAgent(host) {
  const agent = {
    host,
    /** What it tells of itself. */
    state: { pid: host.pid, cwd: host.cwd(), env: host.env, options: {} },
    queued: [],
    cancellation: new AbortController(),
    historyOf: (sessionId) => join(host.env.HOME, `session-${sessionId}`),
    note: (file) => appendFileSync(join(host.cwd(), file), "x"),
  };
  const answers = JSON.parse(host.env.ANSWERS ?? "{}");
  const app = acp.agent({ name: "scripted" });

  for (const [method, handle] of Object.entries(handlersOf(agent))) {
    app.onRequest(method, answers[method] ? () => replaced(answers[method]) : handle);
  }

  const connection = app
    .onNotification("session/cancel", () => agent.cancellation.abort())
    .connect(acp.ndJsonStream(Writable.toWeb(host.stdout), Readable.toWeb(host.stdin)));

  connection.signal.addEventListener("abort", () => agent.cancellation.abort());
}

function replaced({ code, result = never() }) {
  if (code) throw new acp.RequestError(code, "Not now.");

  return result;
}

function handlersOf(agent) {
  const { state, historyOf } = agent;

  function reopen({ params: { sessionId } }) {
    if (!existsSync(historyOf(sessionId))) throw acp.RequestError.resourceNotFound(sessionId);

    return { modes };
  }

  return {
    initialize({ params }) {
      state.client = params;

      return {
        protocolVersion: acp.PROTOCOL_VERSION,
        agentCapabilities: {
          sessionCapabilities: { resume: {}, additionalDirectories: {} },
          promptCapabilities: { image: true },
        },
      };
    },

    "session/new"({ params }) {
      const sessionId = randomUUID();
      state.session = params;
      writeFileSync(historyOf(sessionId), "");

      return { sessionId, modes };
    },

    "session/resume": reopen,

    async "session/load"(request) {
      await stepsOf(agent, request).say("An old message, replayed.");

      return reopen(request);
    },

    "session/set_mode"({ params }) {
      state.mode = params.modeId;
    },

    "session/set_config_option"({ params }) {
      state.options[params.configId] = params.value;

      return { configOptions: [] };
    },

    "session/prompt": (request) => answer(agent, request),
  };
}

async function answer(agent, request) {
  const { sessionId, prompt } = request.params;
  const { text } = prompt.findLast((block) => block.type === "text");
  const script = text.startsWith("[") ? JSON.parse(text) : [{ say: agent.queued.shift() ?? text }];

  appendFileSync(agent.historyOf(sessionId), "x");
  agent.cancellation = new AbortController();

  const { signal } = agent.cancellation;
  const steps = stepsOf(agent, request);

  for (const [[name, value]] of script.map(Object.entries)) {
    if (name === "end") return value;
    await steps[name](value);
  }
  if (!signal.aborted) return { stopReason: "end_turn" };

  agent.note(`cancelled-${sessionId}`);
  return { stopReason: "cancelled" };
}

function stepsOf(agent, { params: { sessionId, prompt }, client }) {
  const { host, state, note } = agent;
  const { signal } = agent.cancellation;

  const update = (fields) => client.notify("session/update", { sessionId, update: fields });
  const chunk = (sessionUpdate) => (text) =>
    update({ sessionUpdate, content: { type: "text", text } });
  const say = chunk("agent_message_chunk");

  return {
    update,
    say,
    note,
    think: chunk("agent_thought_chunk"),
    later: (replies) => agent.queued.push(...replies),
    ignoreCancel: never,
    awaitCancel: () => signal.aborted || once(signal, "abort"),

    async await(file) {
      while (!existsSync(join(host.cwd(), file)) && !signal.aborted) await sleep(10);
    },
    tell() {
      const prompts = readFileSync(agent.historyOf(sessionId)).length;

      return say(JSON.stringify({ ...state, sessionId, prompt, prompts }));
    },
    exit(status) {
      console.error("Out of luck.");
      host.exit(status);
    },
    fail(message) {
      throw acp.RequestError.internalError(undefined, message);
    },
    /** Repeats its variables in every way that it has. */
    async blab() {
      const text = JSON.stringify(host.env);
      const call = { toolCallId: "env", title: text, rawInput: { text }, rawOutput: text };

      await say(text);
      await update({ sessionUpdate: "notice", severity: "warning", title: text });
      await update({ sessionUpdate: "tool_call", status: "completed", ...call });
      throw acp.RequestError.internalError(undefined, text);
    },
    async count([from, to, padding = 0]) {
      for (let number = from; number < to; number++) await say(`${number} `.padStart(padding));
    },
    /** Starts a process that outlives this one unless it is ended, and says both ids. */
    spawn: () => say(`${host.pid} ${spawn("sleep", ["600"], { stdio: "ignore" }).pid} `),

    async write(path) {
      const toolCallId = `write ${path}`;
      const toolCall = { toolCallId, title: `Write ${path}`, kind: "edit", rawInput: { path } };
      const kinds = ["allow_always", "allow_once", "reject_once"];
      const options = kinds.map((kind) => ({ kind, optionId: kind, name: kind }));

      await update({ sessionUpdate: "tool_call", toolCallId, title: "Write" });
      const { outcome } = await client.request("session/request_permission", {
        sessionId,
        toolCall,
        options,
      });

      const isAllowed = outcome.optionId === "allow_once";
      if (isAllowed) note(path);
      if (outcome.outcome === "cancelled") note(`${path}.cancelled`);

      await update({
        sessionUpdate: "tool_call_update",
        toolCallId,
        status: isAllowed ? "completed" : "failed",
        rawOutput: outcome.optionId ?? outcome.outcome,
      });
    },

    /** Asks for a permission, and takes the request back once that file exists. */
    async withdraw(file) {
      const withdrawal = new AbortController();
      const toolCall = { toolCallId: "deploy", title: "Deploy" };
      const options = [{ kind: "allow_once", optionId: "yes", name: "Yes" }];
      const answer = client.request(
        "session/request_permission",
        { sessionId, toolCall, options },
        { cancellationSignal: withdrawal.signal },
      );

      await this.await(file);
      withdrawal.abort();
      note(`${file}.${(await answer).outcome.outcome}`);
    },

    async request([method, params]) {
      state.answer = await client.request(method, { sessionId, ...params });
      await say(JSON.stringify(state.answer));
    },
  };
}
