import { stringify } from "yaml";
import { unicodeEscape } from "../../client/escapes.ts";
import { configurationOf } from "../configuration/exporting.ts";
import { takeInventory } from "../configuration/inventory.ts";
import { connectWithKey } from "../gateway.ts";
import { printJson } from "../terminal/text.ts";

export async function exportConfiguration({ json }: { json?: boolean }): Promise<void> {
  const configuration = configurationOf(await takeInventory(await connectWithKey()));

  if (json) printJson(configuration);
  else process.stdout.write(yamlOf(configuration));
}

function yamlOf(value: object): string {
  const text = stringify(value, {
    lineWidth: 0,
    aliasDuplicateObjects: false,
    // Quotes `off` and `no`, which older readers of YAML take for false.
    compat: "yaml-1.1",
  });

  // The library puts these controls in double quotes, but leaves them as they are.
  return text.replaceAll(/[\x7f-\x9f]/g, unicodeEscape);
}
