import { CommandError } from "../failure.ts";
import { connectWithKey } from "../gateway.ts";
import { printTable } from "../terminal/table.ts";
import { printJson } from "../terminal/text.ts";
import { type Listed, listConversations } from "../turns/conversations.ts";

export interface ConversationsOptions {
  project?: string;
  limit: string;
  json?: boolean;
}

/** By `latestStatus`. An open turn runs, or waits for a person. */
const statuses = ["empty", "open", "done", "failed", "stopped"];

const minutesIn = { d: 24 * 60, h: 60, m: 1 };

export async function conversations(words: string[], options: ConversationsOptions): Promise<void> {
  const limit = Number(options.limit);
  if (!Number.isSafeInteger(limit) || limit < 1) {
    throw new CommandError("--limit must be a whole number, from 1.");
  }

  const filter = { project: options.project, search: words.join(" ") || undefined, limit };
  const listed = await listConversations(await connectWithKey(), filter);

  if (options.json) printJson(listed);
  else if (listed.length === 0) console.error("No conversations.");
  else printTable(["ID", "ACTIVE", "STATUS", "TITLE"], listed.map(rowOf));
}

function rowOf({ conversationId, updateTime, latestStatus, title }: Listed): string[] {
  const time = process.stdout.isTTY ? ageOf(updateTime) : updateTime;

  return [conversationId, time, statuses[latestStatus ?? 0] ?? "", title];
}

function ageOf(time: string): string {
  const minutes = (Date.now() - Date.parse(time)) / 60_000;
  const [unit, size] = Object.entries(minutesIn).find(([, size]) => minutes >= size) ?? [];

  return size ? `${Math.floor(minutes / size)}${unit} ago` : "now";
}
