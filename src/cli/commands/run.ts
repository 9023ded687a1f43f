import { isatty } from "node:tty";
import { ApiError, type Client, type ConversationOptions } from "../../client/index.ts";
import { Cancelled, CommandError, describeFailure } from "../failure.ts";
import { connectWithKey } from "../gateway.ts";
import { findAgent } from "../names.ts";
import { readStandardInput } from "../terminal/streams.ts";
import { printable, printJson } from "../terminal/text.ts";
import { findConversation } from "../turns/conversations.ts";
import { readAttachment, settingsOf, type TurnOptions } from "../turns/options.ts";
import { TurnView } from "../turns/view.ts";
import { type Outcome, watchTurn } from "../turns/watching.ts";

export interface RunOptions extends TurnOptions {
  conversation?: string;
  file?: string[];
  json?: boolean;
}

interface Ids {
  conversationId?: string;
  turnId?: string;
}

/** A script that leaves its own stdin open would otherwise seem to hang. */
const patienceMs = 3000;

export async function run(agent: string, words: string[], options: RunOptions): Promise<void> {
  const ids: Ids = {};
  const isLive = isatty(1) && !options.json;

  const outcome = await runTurn(agent, words, options, ids, isLive).catch((error) => {
    const code = error instanceof ApiError ? error.code : null;
    const failure = { status: "failed", error: { code, message: describeFailure(error) }, ...ids };

    if (options.json) printJson(failure);
    throw error;
  });

  if (options.json) printJson({ ...reportOf(outcome), ...ids });
  else if (outcome.status === "completed" && !isLive) printAnswer(outcome.text);

  requireCompleted(outcome, `agw attach ${ids.conversationId}`);
}

/** Fills in `ids` as soon as the turn has them, since a failure is reported with them too. */
async function runTurn(
  agentName: string,
  words: string[],
  options: RunOptions,
  ids: Ids,
  isLive: boolean,
): Promise<Outcome> {
  const client = await connectWithKey();
  const [agent, settings, files] = await Promise.all([
    findAgent(client, agentName),
    conversationOf(client, options),
    Promise.all((options.file ?? []).map(readAttachment)),
  ]);

  const text = await readPrompt(words);
  if (!text && files.length === 0) {
    throw new CommandError("Give a prompt after the agent's name, or on standard input.");
  }

  const view = new TurnView({ isLive });
  const mode = options.plan ? "plan" : undefined;

  return watchTurn((following) => {
    const turn = client.run({
      ...settings,
      ...following,
      agentId: agent.id,
      input: { text, files },
      mode,
    });
    Object.assign(ids, { conversationId: turn.conversationId, turnId: turn.id });

    return turn;
  }, view);
}

async function conversationOf(client: Client, options: RunOptions): Promise<ConversationOptions> {
  const settings = await settingsOf(client, options);
  if (options.conversation === undefined) return settings;

  // An unset variable in a script must not continue whichever conversation was the last.
  if (!options.conversation.trim()) throw new CommandError("--conversation is empty.");

  const { conversationId, projectId } = await findConversation(client, options.conversation);

  return { ...settings, conversationId, projectId };
}

/** The words, and then what is piped in. */
async function readPrompt(words: string[]): Promise<string> {
  const note = "Waiting for standard input to end. To give none, add: < /dev/null";
  const timer = setTimeout(() => console.error(note), patienceMs).unref();
  const piped = isatty(0) ? "" : await readStandardInput();
  clearTimeout(timer);

  return [words.join(" "), piped].filter((part) => part.trim()).join("\n\n");
}

function printAnswer(text: string): void {
  if (text) process.stdout.write(printable(text.endsWith("\n") ? text : `${text}\n`));
}

function reportOf(outcome: Outcome): object {
  if (outcome.status === "waiting") return outcome;
  if (outcome.status === "left") return { status: "running" };

  return { status: outcome.status, text: outcome.text, usage: outcome.usage };
}

function requireCompleted(outcome: Outcome, attach: string): void {
  switch (outcome.status) {
    case "completed":
      return;
    case "interrupted":
      throw outcome.wasStoppedHere
        ? new Cancelled("Stopped.")
        : new CommandError("The turn was stopped from elsewhere.");
    case "left":
      throw new Cancelled(`The turn may still be running. To see it: ${attach}`);
    case "waiting":
      console.error(printable(`The turn waits for a person: ${outcome.interaction.prompt}`));
      console.error(`Answer it with: ${attach}`);
      process.exitCode = 2;
  }
}
