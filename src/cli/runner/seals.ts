// An agent's disk also holds the sessions that its owner has had at the keyboard, in any folder. The
// gateway stores session ids, so the runner seals its own, and resumes no other.

import { createHmac, timingSafeEqual } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import envPaths from "env-paths";
import type { Session } from "../../runners/protocol.ts";
import { randomSecret } from "../data-folder.ts";
import { hasSystemCode } from "../failure.ts";

export const stateFolder = join(envPaths("agw", { suffix: "" }).data, "runner");

/** `setting` is all that must stay the same for the session to go on. */
export interface Seals {
  seal(id: string, setting: unknown): Session;
  isSealed(session: Session, setting: unknown): boolean;
}

export async function loadSeals(): Promise<Seals> {
  const path = join(stateFolder, "secret");

  await mkdir(stateFolder, { recursive: true, mode: 0o700 });
  await writeFile(path, randomSecret(32), { flag: "wx", mode: 0o600 }).catch((error) => {
    if (!hasSystemCode(error, "EEXIST")) throw error;
  });

  return sealsOf(await readFile(path));
}

export function sealsOf(secret: Buffer): Seals {
  const digestOf = (id: string, setting: unknown): Buffer =>
    createHmac("sha256", secret)
      .update(JSON.stringify([id, setting]))
      .digest();

  return {
    seal: (id, setting) => ({ id, seal: digestOf(id, setting).toString("hex") }),

    isSealed({ id, seal }, setting): boolean {
      const [given, wanted] = [Buffer.from(seal, "hex"), digestOf(id, setting)];

      return given.length === wanted.length && timingSafeEqual(given, wanted);
    },
  };
}
