import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readRules } from "../../src/cli/runner/rules.ts";
import { choose } from "../../src/runners/choice.ts";
import { newFolder } from "../cli/command.ts";

const workspace = realpathSync(newFolder());

function fileWith(text) {
  const path = join(newFolder(), "runner.json");
  writeFileSync(path, text);

  return path;
}

test("flags and a file are read as people type and save them", async () => {
  const config = fileWith(
    '\uFEFF{\r\n"mcpServers": {" git ": {"type": "stdio", "command": "uvx"}}}',
  );

  expect(
    await readRules({
      workspace: `${workspace}/`,
      config,
      agent: [" Claude-Code", "own = a --b=c"],
    }),
  ).toMatchObject({
    workspace,
    agents: [
      { name: "claude-code", command: "claude-agent-acp" },
      { name: "own", args: ["-c", "a --b=c"] },
    ],
    mcpServers: [{ name: "git", command: "uvx" }],
  });
});

test.each([
  [{}, "Say what may run here"],
  [{ agent: ["pi"], workspace: join(workspace, "gone") }, "There is no folder"],
  [{ agent: ["pi"], workspace: "" }, "There is no folder"],
  [{ agent: ["claude"] }, "claude is none of claude-code, codex, pi"],
  [{ agent: ["pi", "PI"] }, "given twice"],
  [{ mcp: ["git"] }, "Give git a command"],
  [{ config: join(workspace, "gone.json") }, "There is no file"],
  [{ config: fileWith('{"agents": {"pi": {"arguments": []}}}') }, '"arguments"'],
])("wrong options are named: %j", async (options, message) => {
  await expect(readRules({ workspace, ...options })).rejects.toThrow(message);
});

test("a folder that holds the gateway's key is no workspace", async () => {
  const workspace = newFolder();
  mkdirSync(join(workspace, ".agw"));
  writeFileSync(join(workspace, ".agw", "credentials.json"), "{}");

  await expect(readRules({ workspace, agent: ["pi"] })).rejects.toThrow("holds a key");
});

describe("the choice of a runner", () => {
  const runner = (name, workspace, isOnline = true) => ({
    offer: { name, workspace, agents: ["codex"], mcpServers: [] },
    isOnline,
  });
  const [shop, blog] = [runner("shop", "/home/ada/shop"), runner("blog", "/srv/blog")];
  const chosen = (need, ...runners) =>
    choose({ kind: "agent", name: "codex", ...need }, runners).name;

  test.each([" SHOP", "/home/ada/shop/", "~/shop"])(
    "follows the project's workspace: %s",
    (place) => {
      expect(chosen({ place }, blog, shop)).toBe("shop");
    },
  );

  test("is never a guess", () => {
    expect(() => chosen({}, blog, shop)).toThrow("Several runners");
    expect(() => chosen({ place: "~/blog" }, blog, shop)).toThrow("No runner");
  });

  test("stays where the conversation began, unless the project moves it", () => {
    const earlier = shop.offer;
    const away = { ...shop, isOnline: false };

    expect(chosen({ earlier }, blog, shop)).toBe("shop");
    expect(() => chosen({ earlier }, blog, away)).toThrow("is offline: shop");
    expect(chosen({ earlier }, blog, away, runner("renamed", earlier.workspace))).toBe("renamed");
    expect(chosen({ earlier, place: "blog" }, blog, shop)).toBe("blog");

    const bare = { ...shop, offer: { ...shop.offer, agents: [] } };
    expect(() => chosen({ earlier }, blog, bare)).toThrow("shop, no longer has the agent codex");
  });
});
