import { beforeEach, describe, expect, test } from "vitest";
import type { Caller } from "../support/api.ts";
import { useGateway } from "../support/gateway.ts";

const server = useGateway();

let api: Caller;

beforeEach(async () => {
  api = await server.gateway.addUser();
});

describe("quick prompts", () => {
  const prompt = (id) => ({ id, label: `Label ${id}`, text: "Sum up: " });
  const save = (caller, kind, version, items) =>
    caller.send("PUT", `/api/quick-prompts?kind=${kind}`, { version, items });

  test("are everyone's first and then one's own", async () => {
    await save(api, "user", null, [prompt("mine")]);
    await save(server.api, "System", null, [prompt("all")]);

    expect(await api.get("/api/quick-prompts")).toEqual([
      { ...prompt("all"), description: null, kind: "system" },
      { ...prompt("mine"), description: null, kind: "user" },
    ]);
    expect(await server.api.get("/api/quick-prompts/manage")).toMatchObject({
      systemVersion: 1,
      user: { items: [] },
      userVersion: null,
      canManageSystem: true,
    });
    expect((await save(api, "system", 1, [])).body.code).toBe(4030004);
  });

  test("are saved by one of the writers who hold the same version", async () => {
    for (const version of [null, 1]) {
      const answers = await Promise.all(
        [..."abc"].map((id) => save(api, "user", version, [prompt(id)])),
      );
      const codes = answers.map(({ body }) => body.code);

      expect(codes.toSorted()).toEqual([0, 4090020, 4090020]);
      expect(await api.get("/api/quick-prompts/manage")).toMatchObject({
        user: { items: [{ id: "abc"[codes.indexOf(0)] }] },
        userVersion: version + 1,
      });
    }
  });

  test("may have 512 KiB, and no more", async () => {
    const empty = { ...prompt("a"), text: "", description: null };
    const listOf = (bytes) => [
      { ...empty, text: "x".repeat(bytes - JSON.stringify([empty]).length) },
    ];

    expect((await save(api, "user", null, listOf(512 * 1024 + 1))).body.title).toContain("512 KiB");
    expect((await save(api, "user", null, listOf(512 * 1024))).body.code).toBe(0);
  });

  test.each([
    ["repeat an id", [prompt("a"), prompt(" a ")]],
    ["have a blank text", [{ ...prompt("a"), text: "\n" }]],
  ])("may not %s", async (_, items) => {
    expect((await save(api, "user", null, items)).body.code).toBe(4000001);
  });
});
