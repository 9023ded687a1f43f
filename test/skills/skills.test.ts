import { once } from "node:events";
import { createServer } from "node:http";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { addAgent, agentUpdate } from "../agents/fixtures.ts";
import type { Caller } from "../support/api.ts";
import { useGateway } from "../support/gateway.ts";
import {
  archiveOfSize,
  formOf,
  manifest,
  skillForm,
  skillsOf,
  withManifest,
  zip,
} from "./archives.ts";

const server = useGateway();
const MiB = 2 ** 20;
const digest = `sha256:${"a".repeat(64)}`;

let api: Caller;

const { upload, fileOf, contentsOf } = skillsOf(() => api);

beforeEach(async () => {
  api = await server.gateway.addUser();
});

const rowsOf = (table, id) => server.gateway.query(`select 1 from ${table} where skill_id = ?`, id);

describe("a local skill", () => {
  test("is stored, listed and read back, under the form's name", async () => {
    const logo = Buffer.from([0x89, 0xfb, 0xff, 0]);
    const archive = zip({ "SKILL.md": manifest, "logo.png": logo, "empty.txt": "" });
    const skill = await upload(archive, { Name: " wave ", SourceDigest: digest });

    expect(skill).toMatchObject({
      name: "wave",
      description: "Says hello.",
      kind: "Local",
      sourceDigest: digest,
      agentIds: [],
    });
    expect(await api.get("/api/skills")).toEqual([skill]);
    expect(await api.get(`/api/skills/${skill.id}`)).toEqual(skill);
    expect(await contentsOf(skill)).toEqual({
      "SKILL.md": manifest.replace("greet", "wave"),
      "empty.txt": "",
      "logo.png": logo.toString("base64"),
    });
    expect(await fileOf(skill, "./logo.png")).toMatchObject({ size: 4, encoding: "base64" });
    await expect(fileOf(skill, "other.txt")).rejects.toMatchObject({ code: 4040007 });
  });

  test("keeps its files through an update, unless that brings an archive", async () => {
    const skill = await upload(zip({ "SKILL.md": manifest, "old.txt": "old" }), {
      SourceDigest: digest,
    });
    const update = (fields) => api.put(`/api/skills/${skill.id}`, skillForm(fields));

    expect(await update({ Archive: undefined, Description: "New." })).toMatchObject({
      description: "New.",
      sourceDigest: digest,
    });
    expect(await contentsOf(skill)).toHaveProperty(["old.txt"]);
    await expect(update({ Archive: undefined, Name: "x" })).rejects.toMatchObject({
      code: 4090003,
    });

    expect(await update({ Name: "x" })).toMatchObject({ name: "x", sourceDigest: null });
    expect(Object.keys(await contentsOf(skill))).toEqual(["SKILL.md"]);
  });

  test("loses nothing to an update that fails", async () => {
    const skill = await upload(zip({ "SKILL.md": manifest, "old.txt": "old" }));
    await upload(withManifest(manifest), { Name: "taken" });

    await expect(
      api.put(`/api/skills/${skill.id}`, skillForm({ Name: "taken" })),
    ).rejects.toMatchObject({ code: 4090001 });
    expect(await contentsOf(skill)).toEqual({ "SKILL.md": manifest, "old.txt": "old" });
  });

  test("takes its files and its bindings with it when deleted", async () => {
    const { id } = await upload(withManifest(manifest));
    const agent = await addAgent(api, { skillIds: [id] });
    expect((await api.get(`/api/skills/${id}`)).agentIds).toEqual([agent.id]);

    await api.delete(`/api/skills/${id}`);

    expect((await api.get(`/api/agents/${agent.id}`)).agentSkillRelations).toEqual([]);
    expect(await rowsOf("skill_files", id)).toEqual([]);
  });

  test("does not exist for another user, who may use its name", async () => {
    const { id } = await upload(withManifest(manifest));
    const other = await server.gateway.addUser();

    const answers = await Promise.all([
      other.send("GET", `/api/skills/${id}`),
      other.send("GET", `/api/skills/files?id=${id}`),
      other.send("GET", `/api/skills/file?id=${id}`),
      other.send("PUT", `/api/skills/${id}`, skillForm()),
      other.send("DELETE", `/api/skills/${id}`),
    ]);

    expect(answers.map(({ body }) => body.title)).toEqual(Array(5).fill("No such skill."));
    expect((await other.get("/api/skills/paged")).total).toBe(0);
    expect((await other.post("/api/skills", skillForm())).name).toBe("greet");
  });

  test("is paged with the last changed first, and found by name", async () => {
    const first = await upload(withManifest(manifest), { Name: "pdf-read" });
    await upload(withManifest(manifest), { Name: "pdf-fill" });
    await upload(withManifest(manifest), { Name: "excel" });
    await api.put(`/api/skills/${first.id}`, skillForm({ Name: "pdf-read" }));

    expect(await api.get("/api/skills/paged?search=PDF&pageSize=1&pageIndex=2")).toMatchObject({
      items: [{ name: "pdf-fill" }],
      total: 2,
    });
  });
});

describe("racing writes", () => {
  test("of one name leave one skill", async () => {
    const answers = await Promise.all(
      Array.from({ length: 4 }, () => api.send("POST", "/api/skills", skillForm())),
    );

    expect(answers.map(({ body }) => body.code).sort()).toEqual([0, 4090001, 4090001, 4090001]);
  });

  test("of one skill leave the files of one archive", async () => {
    const skill = await upload(withManifest(manifest));

    await Promise.all(
      [..."abcd"].map((mark) => {
        const Archive = zip({ "SKILL.md": manifest, [mark]: mark });

        return api.put(`/api/skills/${skill.id}`, skillForm({ Archive, Description: mark }));
      }),
    );

    const { description } = await api.get(`/api/skills/${skill.id}`);
    expect(await contentsOf(skill)).toEqual({ "SKILL.md": manifest, [description]: description });
  });

  test("against a delete leave no file and no binding behind", async () => {
    const { id } = await upload(withManifest(manifest));
    const agent = await addAgent(api);

    const answers = await Promise.all([
      api.send("PUT", `/api/skills/${id}`, skillForm()),
      api.send("PUT", `/api/agents/${agent.id}`, agentUpdate(agent, { skillIds: [id] })),
      api.send("DELETE", `/api/skills/${id}`),
    ]);

    for (const { body } of answers) expect([0, 4000001, 4040007]).toContain(body.code);
    expect(await rowsOf("skill_files", id)).toEqual([]);
    expect(await rowsOf("agent_skills", id)).toEqual([]);
  });
});

test.each([
  [{ Name: " " }, 4000012],
  [{ Name: "a".repeat(65) }, 4000013],
  [{ Name: "Two--words" }, 4000014],
  [{ Description: undefined }, 4000015],
  [{ Description: "a".repeat(1025) }, 4000016],
  [{ Kind: "BuiltIn" }, 4000067],
  [{ RemoteUrl: "https://example.com/a.zip" }, 4000067],
  [{ Kind: "Remote", Archive: undefined }, 4000068],
  [{ Kind: "Remote", Archive: undefined, RemoteUrl: "a.zip" }, 4000069],
  [{ Kind: "Remote", RemoteUrl: "https://example.com/a.zip" }, 4000070],
  [{ SourceDigest: "sha256:abc" }, 4000081],
  [{ SourceDigest: digest, Archive: undefined }, 4000082],
  [{ Name: "a".repeat(64), Description: "a".repeat(1024) }, 0],
])("form %# gets the code of what is wrong with it", async (fields, code) => {
  expect((await api.send("POST", "/api/skills", skillForm(fields))).body.code).toBe(code);
});

describe("a remote skill", () => {
  async function publish(body) {
    const site = { body, status: 200, form: undefined };
    const http = createServer((request, response) => {
      if (request.url === "/latest") response.writeHead(302, { location: "/a.zip" }).end();
      else if (site.body) response.writeHead(site.status).end(site.body);
      else request.destroy();
    });

    await once(http.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => http.close().closeAllConnections());
    site.form = formOf({
      kind: "remote",
      remoteUrl: `http://127.0.0.1:${http.address().port}/latest`,
    });

    return site;
  }

  test("is named by its SKILL.md, and downloaded again by an update", async () => {
    const site = await publish(withManifest(manifest));
    const skill = await api.post("/api/skills", site.form);
    expect(skill).toMatchObject({ kind: "Remote", name: "greet", description: "Greets people." });

    site.status = 500;
    await expect(api.put(`/api/skills/${skill.id}`, site.form)).rejects.toMatchObject({
      code: 5020004,
    });
    expect(await contentsOf(skill)).toEqual({ "SKILL.md": manifest });

    site.status = 200;
    site.body = withManifest("---\nname: wave\ndescription: >\n  Waves\n  at people.\n---\n");
    expect(await api.put(`/api/skills/${skill.id}`, site.form)).toMatchObject({
      name: "wave",
      description: "Waves at people.",
    });
  });

  test("is the one that the address names, in a repository of several", async () => {
    const wave = manifest.replace("greet", "wave");
    const { form } = await publish(zip({ "r/greet/SKILL.md": manifest, "r/wave/SKILL.md": wave }));
    await expect(api.post("/api/skills", form)).rejects.toThrow("greet, wave");

    form.set("remoteUrl", `${form.get("remoteUrl")}#wave`);

    expect((await api.post("/api/skills", form)).name).toBe("wave");
  });

  test("may be a download of 16 MiB", async () => {
    const { form } = await publish(archiveOfSize(16 * MiB));

    expect((await api.post("/api/skills", form)).name).toBe("greet");
  });

  test.each([
    [undefined, 5020004, "could not be reached"],
    ["<html>Sign in</html>", 5020005, "not a ZIP"],
    [withManifest("---\nname: greet\n---\n"), 5020005, "description: is required"],
    [Buffer.alloc(16 * MiB + 1), 5020005, "larger than 16 MiB"],
  ])("download %# is refused with its cause", async (body, code, cause) => {
    await expect(api.post("/api/skills", (await publish(body)).form)).rejects.toMatchObject({
      code,
      title: expect.stringContaining(cause),
    });
  });
});
