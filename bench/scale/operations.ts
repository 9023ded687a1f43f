import { readFile } from "node:fs/promises";
import { type Credentials, send } from "../sides/http.ts";
import type { Case } from "./case.ts";
import { growing, type Input, inputs, variants } from "./inputs.ts";
import type { Site } from "./site.ts";

interface Operation {
  operationId: string;
  method: string;
  path: string;
  parameters?: { name: string; in: string; required?: boolean }[];
  "x-access": string;
}

/** A case for each operation of the OpenAPI document. Throws if one has no input. */
export async function loadOperations(): Promise<Case[]> {
  const file = new URL("../../src/client/openapi.json", import.meta.url);
  const paths: Record<string, Record<string, Operation>> = JSON.parse(
    await readFile(file, "utf8"),
  ).paths;

  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, it]) => ({ ...it, path, method: method.toUpperCase() })),
  );

  return operations.flatMap((operation) => {
    const id = operation.operationId;
    const prepare = inputs[id];
    if (!prepare) throw new Error(`The operation ${id} has no case in bench/scale/inputs.ts.`);

    const plain: Case = {
      name: `\`${id}\``,
      growsWith: growing[id],
      run: async (site, measure) => measure(await callOf(site, operation, await prepare(site))),
    };

    const others = (variants[id] ?? []).map(
      ({ words, values, growsWith }): Case => ({
        name: `\`${id}\`, ${words}`,
        growsWith,
        run: async (site, measure) => measure(await callOf(site, operation, { values })),
      }),
    );

    return [plain, ...others];
  });
}

/** Gives the function that sends the request and reads its answer to the end. */
async function callOf(
  site: Site,
  operation: Operation,
  { values = {}, body, credentials, expects }: Input,
): Promise<() => Promise<void>> {
  const { projectId, conversationId, ownerId, turnId } = site;
  const known: Record<string, string> = { projectId, conversationId, ownerId, turnId, ...values };

  const query = new URLSearchParams(values);
  for (const { name, in: place, required } of operation.parameters ?? []) {
    if (place === "path") query.delete(name);
    else if (required) query.set(name, String(known[name]));
  }

  const path = operation.path.replaceAll(/\{(\w+)\}/g, (_, name) => String(known[name]));
  const url = `${site.workerd.url}${path}?${query}`;
  const headers = credentials ?? (await credentialsFor(site, operation));

  return async () => {
    const response = await send(operation.method, url, headers, body).catch((error) => {
      if (!expects || !error.message.includes(expects)) throw error;
    });
    if (!response) return;

    const answer = response.headers.get("location") ?? (await response.text());
    if (expects && !answer.includes(expects)) throw new Error(`${url} answered ${answer}`);
  };
}

function credentialsFor(site: Site, operation: Operation): Credentials | Promise<Credentials> {
  return operation["x-access"] === "login" ? site.signIn() : site.withKey;
}
