import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { snippetsOf } from "../../src/console/agents/snippets.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent } from "../support/hub.ts";

const context = useGateway();
const provider = useFakeProvider();
const name = `-it's "$HOME" \`id\``;

let snippets: ReturnType<typeof snippetsOf>;

beforeAll(async () => {
  const agent = await addAgent(context.api, provider, { name, isShared: true });

  snippets = snippetsOf(agent, context.gateway.url);
});

async function runInShell(script) {
  const env = { PATH: process.env.PATH, AGW_API_KEY: context.api.key };

  return (await promisify(execFile)("bash", ["-c", script], { env })).stdout;
}

test.for([
  ["curl", "You said: Hello"],
  ["A2A", "You said: Hello"],
  ["Embedding", '"token"'],
])("the %s snippet works as it is pasted, whatever the agent's name", async ([way, answer]) => {
  expect(await runInShell(snippets[way].code)).toContain(answer);
});

test("the command gets the agent's name as one word", async () => {
  const words = await runInShell(
    `agw() { printf '%s\\n' "$@"; }; ${snippets["Command line"].code}`,
  );

  expect(words.split("\n")).toEqual(["run", "--", name, "Hello", ""]);
});
