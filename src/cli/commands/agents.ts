import { connectWithKey } from "../gateway.ts";
import { printTable } from "../terminal/table.ts";
import { printJson } from "../terminal/text.ts";

export async function agents({ json }: { json?: boolean }): Promise<void> {
  const listed = await (await connectWithKey()).get("/api/agents");

  if (json) printJson(listed);
  else if (listed.length === 0) console.error("No agents. Add one in the console or by agw apply.");
  else {
    printTable(
      ["NAME", "DISPLAY NAME", "DESCRIPTION"],
      listed.map(({ name, displayName, description }) => [name, displayName, description]),
    );
  }
}
