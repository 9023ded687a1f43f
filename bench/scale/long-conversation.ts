// Thousands of real turns would take minutes, so one is copied within a backup, and that restored.
import { createHash } from "node:crypto";
import { times } from "../harness/statistics.ts";
import { runTurn } from "../harness/turns.ts";
import { send } from "../sides/http.ts";
import type { Site } from "./site.ts";

interface Line {
  table?: string;
  row: (string | number)[];
}

/** A new conversation of the site's number of turns, each with an answer of 200 characters. */
export async function addLongConversation(
  site: Site,
): Promise<{ conversationId: string; turnId: string }> {
  const chat = await site.open();
  const { conversationId } = chat;
  await runTurn(chat, site.model.script(50, { intervalMs: 0 })).finally(chat.close);

  const backup = await (await downloadBackup(site, conversationId)).text();
  const lines = backup.trim().split("\n");
  const original: Line[] = lines.slice(0, -1).map((line) => JSON.parse(line));

  const turn = original.filter(({ table }) => table === "turns" || table === "pages");
  const copies = times(site.size.turns, (index) => copyOf(turn, index)).flat();
  const body = sealed([...original.filter((line) => !turn.includes(line)), ...copies]);
  await send("PUT", backupUrl(site, conversationId), await site.signIn(), body);

  return { conversationId, turnId: idOfCopy(chat.turnId, site.size.turns - 1) };
}

export async function downloadBackup(site: Site, conversationId: string): Promise<Blob> {
  return (await send("GET", backupUrl(site, conversationId), site.withKey)).blob();
}

function backupUrl({ workerd, ownerId }: Site, conversationId: string): string {
  const query = new URLSearchParams({ ownerId, conversationId });

  return `${workerd.url}/api/backup/conversation?${query}`;
}

/** The rows of a conversation's first turn, as they would be after this many like it. */
function copyOf(lines: Line[], earlier: number): Line[] {
  const number = earlier + 1;
  const pageCount = lines.length - 1;
  const pagesBefore = earlier * pageCount;

  return lines.map(({ table, row }) => {
    const json = String(row.at(-1)).replaceAll(/(?<=essageId":")[^"]+/g, (id) =>
      idOfCopy(id, earlier),
    );
    if (table === "pages") {
      return { table, row: [pagesBefore + Number(row[0]), number, Number(row[2]), json] };
    }

    const turn = JSON.parse(json);
    const id = idOfCopy(turn.id, earlier);
    const place = {
      firstPage: pagesBefore + 1,
      lastPage: pagesBefore + pageCount,
      firstMessage: earlier * turn.messageCount + 1,
    };

    return { table, row: [number, id, JSON.stringify({ ...turn, ...place, id, number })] };
  });
}

function idOfCopy(id: string, index: number): string {
  return String(index).padStart(8, "0") + id.slice(8);
}

/** Ends the lines with the checksum that a restore asks for. */
function sealed(lines: Line[]): Blob {
  const texts = lines.map((line) => JSON.stringify(line));
  const checksum = texts.reduce(
    (sum, text) => createHash("sha256").update(sum).update(text).digest("hex"),
    "",
  );
  const last = JSON.stringify({ rowCount: lines.length - 1, checksum });

  return new Blob([[...texts, last].join("\n")], { type: "application/x-ndjson" });
}
