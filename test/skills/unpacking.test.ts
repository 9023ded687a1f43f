import { randomBytes } from "node:crypto";
import { afterEach, describe, expect, test } from "vitest";
import { useGateway } from "../support/gateway.ts";
import {
  archiveOfSize,
  editHeaders,
  manifest,
  skillsOf,
  streamedZip,
  withManifest,
  zip,
} from "./archives.ts";

const server = useGateway();
const { upload, fileOf, contentsOf } = skillsOf(() => server.api);
const MiB = 2 ** 20;

afterEach(async () => {
  for (const { id } of await server.api.get("/api/skills")) {
    await server.api.delete(`/api/skills/${id}`);
  }
});

describe("an archive", () => {
  const clean = { "SKILL.md": manifest, "notes/café.md": "Crème" };
  const within = (folder) =>
    Object.fromEntries(Object.entries(clean).map(([path, text]) => [folder + path, text]));
  const withoutUtf8Flag = (archive) => editHeaders(archive, (header) => header.writeUInt8(0, 7));

  const finder = withoutUtf8Flag(
    streamedZip({
      "__MACOSX/greet/._SKILL.md": "resource fork",
      "greet/": "",
      "greet/.DS_Store": "view",
      "greet/SKILL.md": manifest,
      "greet/notes/cafe\u0301.md": "Crème",
    }),
  );

  const explorer = Buffer.from(
    zip({ "SKILL.md": manifest, "notes/caf?.md": "Crème", "notes/Thumbs.db": "x" })
      .toString("latin1")
      .replaceAll("caf?", "caf\x82"),
    "latin1",
  );

  const powerShell = zip({
    "greet\\notes\\": "",
    "greet\\SKILL.md": manifest,
    "greet\\notes\\café.md": "Crème",
  });

  test.each([
    ["from Finder", finder],
    ["from Explorer, with names in code page 437", explorer],
    ["from PowerShell, with backslashes", powerShell],
    ["of a repository", zip({ "repo/README.md": "x", ...within("repo/skills/greet/") })],
    ["of several skills", zip({ "a/SKILL.md": "", ...within("skills/Greet/") })],
    ["with ./ before each path", zip(within("./"))],
    ["without compression", zip(clean, { level: 0 })],
    ["with skill.md in lowercase", zip({ "skill.md": manifest, "notes/café.md": "Crème" })],
    ["with a BOM", zip({ ...clean, "SKILL.md": `\ufeff${manifest}` })],
    ["with no-break spaces", zip({ ...clean, "SKILL.md": manifest.replaceAll(": ", ":\u00a0") })],
    ["with CRLF", zip({ ...clean, "SKILL.md": manifest.replaceAll("\n", "\r\n") })],
    ["with stray space", zip({ ...clean, "SKILL.md": `\n${manifest.replaceAll("---", "--- ")}` })],
  ])("%s loads the same", async (_, archive) => {
    expect(await contentsOf(await upload(archive))).toEqual(clean);
  });

  test.each([
    ["", "name: greet\ndescription: Says hello.\n"],
    ["# Mine\nversion: 1.10\n", "# Mine\nversion: 1.10\nname: greet\ndescription: Says hello.\n"],
    ["description: Use when: asked\n", 'description: "Use when: asked"\nname: greet\n'],
  ])("with the front matter %j gets a name and a description", async (given, stored) => {
    const skill = await upload(withManifest(`---\n${given}---\nHi\n---\n`));

    expect((await fileOf(skill, "SKILL.md")).content).toBe(`---\n${stored}---\nHi\n---\n`);
  });

  test("keeps a SKILL.md below the skill's own as one of its files", async () => {
    const files = { "SKILL.md": manifest, "examples/greet/SKILL.md": "An example" };

    expect(await contentsOf(await upload(zip(files)))).toEqual(files);
  });

  test("of 10 MiB in one file is stored in rows below 2 MB, and comes back whole", async () => {
    const data = randomBytes(10 * MiB - manifest.length);
    const skill = await upload(zip({ "SKILL.md": manifest, data }, { level: 0 }));

    const [[longest]] = await server.gateway.query("select max(length(content)) from skill_files");
    expect(longest).toBeLessThan(1_900_000);
    expect(data.equals(Buffer.from((await fileOf(skill, "data")).content, "base64"))).toBe(true);
  });

  test("may have 500 files, and no more", async () => {
    const files = Object.fromEntries(Array.from({ length: 499 }, (_, index) => [`f${index}`, "x"]));
    const { id } = await upload(zip({ "SKILL.md": manifest, ...files }));

    expect(await server.api.get(`/api/skills/files?id=${id}`)).toHaveLength(500);
    await expect(upload(zip({ "SKILL.md": manifest, ...files, more: "x" }))).rejects.toMatchObject({
      code: 4130001,
      title: "The skill has more than 500 files.",
    });
  });

  test("may have 5,000 entries in all, and no more", async () => {
    const others = Object.fromEntries(
      Array.from({ length: 4999 }, (_, index) => [`f${index}`, ""]),
    );
    const archiveOf = (more) =>
      zip({ "greet/SKILL.md": manifest, ...others, ...more }, { level: 0 });

    expect(await contentsOf(await upload(archiveOf({})))).toEqual({ "SKILL.md": manifest });
    await expect(upload(archiveOf({ more: "" }))).rejects.toThrow("more than 5000 entries");
  });

  test("may have 16 MiB with its form, and no more", async () => {
    // One boundary for every size, so that the form's own bytes can be counted.
    const form = (archive) =>
      new Blob([
        '--b\r\nContent-Disposition: form-data; name="Name"\r\n\r\ngreet\r\n',
        '--b\r\nContent-Disposition: form-data; name="Description"\r\n\r\nGreets.\r\n',
        '--b\r\nContent-Disposition: form-data; name="Archive"; filename="a.zip"\r\n\r\n',
        archive,
        "\r\n--b--\r\n",
      ]);
    const post = (bytes) =>
      server.api.raw("POST", "/api/skills", {
        body: form(archiveOfSize(bytes - form("").size)),
        headers: { "content-type": "multipart/form-data; boundary=b" },
      });

    expect((await post(16 * MiB)).body.code).toBe(0);
    expect((await post(16 * MiB + 1)).body).toMatchObject({
      code: 4130001,
      title: expect.stringContaining("16 MiB"),
    });
  });

  const claiming = (size, archive) =>
    editHeaders(archive, (header) => header.writeUInt32LE(size, 22));

  test("past 10 MiB is refused by its declared size, before it is unpacked", async () => {
    // Unpacking would find that the size is false, and answer with another code.
    await expect(upload(claiming(10 * MiB + 1, withManifest(manifest)))).rejects.toMatchObject({
      code: 4130001,
      title: "The skill unpacks to more than 10 MiB.",
    });
  });

  const damaged = zip({ "SKILL.md": manifest }, { level: 0 });
  damaged[damaged.indexOf("hello")] = 0x6a;

  test.each([
    ["is missing", undefined, 4000017],
    ["is empty", new Uint8Array(), 4000017],
    ["is no ZIP", Buffer.from(manifest), 4000018],
    ["is cut off", withManifest(manifest).subarray(0, 100), 4000018],
    ["has a damaged byte", damaged, 4000018],
    ["understates its size", claiming(100, withManifest(manifest.repeat(20_000))), 4000018],
    ["has no SKILL.md", zip({ "README.md": manifest }), 4000019],
    ["leads upwards", zip({ ...clean, "a/../../b": "x" }), 4000020],
    ["leads upwards by backslash", zip({ ...clean, "..\\b": "x" }), 4000020],
    ["has an absolute path", zip({ ...clean, "/b": "x" }), 4000020],
    ["has SKILL.md in two spellings", zip({ ...clean, "skill.md": "x" }), 4000020],
    ["has several skills of other names", zip({ ...within("a/"), ...within("b/") }), 4000001],
    ["has a path twice", zip({ ...clean, "./SKILL.md": "x" }), 4000020],
    ["has a new line in a path", zip({ ...clean, "é\nb": "x" }), 4000020],
    ["has no front matter", withManifest("# Greet"), 4000021],
    ["leaves the front matter open", withManifest("---\nname: greet\n"), 4000022],
    ["has front matter that is no YAML", withManifest('---\nname: "a\n---\n'), 4000001],
    ["has front matter that is a list", withManifest("---\n- a\n---\n"), 4000001],
    ["has SKILL.md in UTF-16", withManifest(Buffer.from(`\ufeff${manifest}`, "utf16le")), 4000001],
  ])("that %s is refused", async (_, archive, code) => {
    await expect(upload(archive)).rejects.toMatchObject({ code });
  });
});
