// One stdio MCP server. It starts with the runner, and again at the next call if it has ended.

import {
  Client,
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import type { CallWork, Offer } from "../../runners/protocol.ts";
import { type Child, type Children, runnerInfo } from "./children.ts";
import { JobFailure, messageOf } from "./failure.ts";
import type { Job } from "./job.ts";
import type { Program } from "./rules.ts";

/** `npx` may have to download the server first. */
const startTimeoutMs = 120_000;

/** The gateway ends a call that takes too long. The SDK always sets a timer, and this is its longest. */
const noTimeout = 2 ** 31 - 1;

const maxResultLength = 4 * 1024 * 1024;

type Offered = Offer["mcpServers"][number];

interface Running {
  client: Client;
  child: Child;
}

export class McpServer {
  readonly name: string;
  offered: Offered;

  readonly #program: Program;
  readonly #children: Children;
  readonly #onChange: () => void;
  #running: Promise<Running> | undefined;

  constructor(program: Program, children: Children, onChange: () => void) {
    this.name = program.name;
    this.offered = { name: program.name, tools: [] };
    this.#program = program;
    this.#children = children;
    this.#onChange = onChange;
  }

  /** A failure becomes part of the offer. */
  async list(): Promise<void> {
    const { name } = this;

    try {
      const { client } = await this.#connect();
      const { tools } = await client.listTools(undefined, { cacheMode: "bypass" });

      // Such a tool runs only as a task, which this client does not start.
      const callable = tools.filter((tool) => tool.execution?.taskSupport !== "required");
      this.offered = { name, tools: callable.map(toOffered) };
    } catch (error) {
      this.offered = { name, tools: [], problem: messageOf(error) };
    }

    this.#onChange();
  }

  async call({ tool, arguments: values }: CallWork, job: Job): Promise<void> {
    const { client, child } = await this.#connect();
    const options = { signal: job.signal, timeout: noTimeout };

    const result = await client
      .callTool({ name: tool, arguments: values }, options)
      .catch(async (error) => {
        throw await this.#failure(error, client, child);
      });

    if (JSON.stringify(result).length > maxResultLength) {
      throw new JobFailure(
        "McpRequestFailed",
        "The tool ran, but its result is larger than 4 MiB.",
      );
    }

    job.push({ type: "returned", result });
  }

  #connect(): Promise<Running> {
    this.#running ??= this.#start();

    return this.#running;
  }

  async #start(): Promise<Running> {
    // As other MCP clients do it, a server gets few of the owner's variables.
    const child = this.#children.start(this.#program, getDefaultEnvironment());
    const client = new Client(runnerInfo, { versionNegotiation: { mode: "legacy" } });

    client.setNotificationHandler("notifications/tools/list_changed", () => this.list());
    void child.exited.then(() => {
      this.#running = undefined;
    });

    const timer = setTimeout(() => child.stop("has not started in two minutes."), startTimeoutMs);

    try {
      await client.connect(transportOver(child), { timeout: noTimeout });

      return { client, child };
    } catch (error) {
      void child.stop();
      throw await this.#failure(error, client, child);
    } finally {
      clearTimeout(timer);
    }
  }

  async #failure(error: unknown, client: Client, child: Child): Promise<JobFailure> {
    const what = client.transport
      ? `failed: ${messageOf(error)}`
      : (await child.exited).description;

    return new JobFailure("McpRequestFailed", `The MCP server ${this.name} ${what}`);
  }
}

function toOffered(tool: Tool): Offered["tools"][number] {
  const { name, title, description, inputSchema } = tool;
  const { readOnlyHint, idempotentHint } = tool.annotations ?? {};

  return { name, title, description, inputSchema, annotations: { readOnlyHint, idempotentHint } };
}

/** The SDK's own stdio transport starts the process itself, and so outside any guard. */
function transportOver(child: Child): Transport {
  const buffer = new ReadBuffer();

  const transport: Transport = {
    async start(): Promise<void> {
      child.stdout.on("data", receive);
      void child.exited.then(() => transport.onclose?.());
    },
    send: async (message) => void child.stdin.write(serializeMessage(message)),
    close: () => child.stop(),
  };

  function receive(chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch {
      // An answer has been lost, and its call must not wait for ever.
      void child.stop("was ended, since it sent a message far larger than 4 MiB.");
    }

    for (let message = next(); message; message = next()) transport.onmessage?.(message);
  }

  function next(): JSONRPCMessage | null {
    while (true) {
      try {
        return buffer.readMessage();
      } catch {
        // JSON that is no message, such as a line of the server's log.
      }
    }
  }

  return transport;
}
