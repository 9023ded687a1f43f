import { z } from "zod";
import { route } from "../platform/route.ts";
import type { Services } from "../platform/services.ts";
import { requireSecrets } from "../platform/settings.ts";
import type { Statement } from "../platform/sql/drivers.ts";
import { quoted, readRows, type StoredTable, storedTables } from "../platform/sql/stored-tables.ts";
import { sealedPrefix, sealedPrefixOf, sealedValuesIn } from "../platform/vault.ts";

/** A call takes on no further page after this many, to stay within a request's CPU time. */
const secretsPerCall = 2000;

const Progress = z
  .object({
    reencrypted: z.int().describe("How many this call has dealt with. Call again until it is 0."),
    unreadable: z.int().describe("How many neither root secret opens. They are left as they are."),
  })
  .meta({ id: "RotationProgress" });

type Progress = z.output<typeof Progress>;

const reencryptSecrets = route(
  {
    operationId: "reencryptSecrets",
    method: "post",
    path: "/api/secrets/reencrypt",
    summary: "Encrypt all users' stored secrets with the current root secret",
    description: "When a call finds nothing left to do, `AGW_PREVIOUS_SECRET` can be removed.",
    access: "admin",
    data: Progress,
  },
  async (services) => {
    const progress = { reencrypted: 0, unreadable: 0 };

    for (const table of await storedTables(services.driver)) {
      await reencryptTable(services, table, progress);
    }

    return progress;
  },
);

export const rotationRoutes = [reencryptSecrets];

/** Secrets are found by their look and not from a list of columns, which could miss one. */
async function reencryptTable(
  { driver, settings, vault }: Services,
  table: StoredTable,
  progress: Progress,
): Promise<void> {
  const current = await sealedPrefixOf(requireSecrets(settings).root);

  // Both prefixes are base64url, so they need no escaping.
  const holdsOthers = table.columns
    .map((column) => `instr(replace(${quoted(column)}, '${current}', ''), '${sealedPrefix}')`)
    .join(" or ");

  async function reencrypt(stored: string): Promise<string> {
    let text = stored;

    for (const sealed of sealedValuesIn(stored).filter((value) => !value.startsWith(current))) {
      const secret = await vault.open(sealed).catch(() => undefined);

      progress[secret === undefined ? "unreadable" : "reencrypted"]++;
      if (secret !== undefined) text = text.replace(sealed, await vault.seal(secret));
    }

    return text;
  }

  let after: number | undefined = 0;

  while (after !== undefined && progress.reencrypted < secretsPerCall) {
    const { rows, next } = await readRows(driver, table, after, holdsOthers);
    const updates: Statement[] = [];

    for (const { rowid, values } of rows) {
      for (const [index, column] of table.columns.entries()) {
        const stored = values[index];
        const text = typeof stored === "string" ? await reencrypt(stored) : stored;

        if (text !== stored) updates.push(swap(table, column, [text, rowid, stored]));
      }
    }

    if (updates.length > 0) await driver(updates);
    after = next;
  }
}

/** If a user has changed the value meanwhile, theirs stays, and the next call sees to it. */
function swap(table: StoredTable, column: string, params: unknown[]): Statement {
  const name = quoted(column);

  return {
    sql: `update ${quoted(table.name)} set ${name} = ? where rowid = ? and ${name} = ?`,
    params,
  };
}
