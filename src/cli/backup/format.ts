// A backup's entries, in their order: pages of rows, then conversations, then the manifest.

import { counted } from "../terminal/text.ts";

export const formatVersion = 1;

export const manifestName = "manifest.json";

export interface Manifest {
  format: number;
  createTime: string;
  migrations: string[];
  /** One encrypted value for each root secret that the backup needs. */
  secretSamples: string[];
}

export interface Page {
  table: string;
  columns: string[];
  rows: (string | number | null)[][];
}

export interface ConversationKey {
  ownerId: string;
  conversationId: string;
}

/** Each is held in memory while it travels. */
export const conversationsAtOnce = 4;

export function pageName(table: string, number: number): string {
  return `database/${table}/${number}.json`;
}

export function isPageName(name: string): boolean {
  return /^database\/.+\.json$/.test(name);
}

export function conversationName({ ownerId, conversationId }: ConversationKey): string {
  return `conversations/${ownerId}/${conversationId}.jsonl`;
}

export function conversationNamed(name: string): ConversationKey | undefined {
  const [, ownerId, conversationId] = /^conversations\/(.+)\/(.+)\.jsonl$/.exec(name) ?? [];

  return ownerId && conversationId ? { ownerId, conversationId } : undefined;
}

export function valuesOf({ columns, rows }: Page, column: string): Page["rows"][number] {
  const index = columns.indexOf(column);

  return rows.map((row) => row[index] ?? null);
}

export function describeCounts({ rows, conversations }: Counts): string {
  return `${rows} database rows and ${counted(conversations, "conversation")}`;
}

export interface Counts {
  rows: number;
  conversations: number;
}
