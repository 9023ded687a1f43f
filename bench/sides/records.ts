import type { Model } from "../harness/model.ts";
import { runTurn } from "../harness/turns.ts";
import type { Gateway } from "./gateway.ts";
import { systemPrompt } from "./side.ts";

/** The id and the name of a copy. */
export const named = {
  id: "printf('00000000-0000-7000-8000-%012d', number)",
  name: "printf('record-%05d', number)",
};

const time = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now', -number || ' seconds')";

/**
 * Gives a new gateway this many agents and conversations, by copying the rows of a real one of each.
 * Returns the real conversation's id.
 */
export async function addRecords(model: Model, gateway: Gateway, count: number): Promise<string> {
  const chat = await gateway.open();
  await runTurn(chat, model.script(5)).finally(chat.close);

  await copyRow(gateway, "agents", count, {
    ...named,
    display_name: named.name,
    system_prompt: `'${systemPrompt.repeat(50)}'`,
    create_time: time,
  });
  await copyRow(gateway, "conversations", count, {
    id: named.id,
    title: named.name,
    folded_title: `upper(${named.name})`,
    update_time: time,
    last_status: "'completed'",
  });

  return chat.conversationId;
}

/** Makes `count` rows of a table's newest one. The changes are SQL, where `number` counts copies. */
export async function copyRow(
  { workerd }: Gateway,
  table: string,
  count: number,
  changes: Record<string, string>,
): Promise<void> {
  const columns = await workerd.query<{ name: string }>(`pragma table_info(${table})`);
  const names = columns.map(({ name }) => name);

  await workerd.query(
    `with recursive copies (number) as (
       select 1 union all select number + 1 from copies where number < ${count - 1}
     )
     insert into ${table} (${names})
     select ${names.map((name) => changes[name] ?? name)}
     from (select * from ${table} order by rowid desc limit 1), copies`,
  );
}
