// The options that `agw run` and `agw chat` share.
import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Client, ConversationOptions, PermissionMode } from "../../client/index.ts";
import { CommandError } from "../failure.ts";
import { findProject } from "../names.ts";

export const permissionModes = {
  ask: "alwaysAsk",
  "same-arguments": "allowSameArguments",
  full: "fullAccess",
} as const satisfies Record<string, PermissionMode>;

export interface TurnOptions {
  project?: string;
  permissions?: keyof typeof permissionModes;
  plan?: boolean;
}

/** In base64, this fills a message. */
const maxFileBytes = 12 * 1024 * 1024;

export async function settingsOf(
  client: Client,
  { project, permissions }: TurnOptions,
): Promise<ConversationOptions> {
  return {
    projectId: project === undefined ? undefined : (await findProject(client, project)).id,
    permissionMode: permissions && permissionModes[permissions],
  };
}

/** The gateway tells a file's type from its content. */
export async function readAttachment(path: string): Promise<File> {
  const about = await stat(path).catch((cause) => {
    throw new CommandError(`${path} cannot be read.`, { cause });
  });

  if (about.isDirectory()) throw new CommandError(`${path} is a folder, not a file.`);
  if (about.size > maxFileBytes) throw new CommandError(`${path} is larger than 12 MiB.`);

  return new File([new Uint8Array(await readFile(path))], basename(path));
}
