import { strToU8, Zip, ZipDeflate, zipSync } from "fflate";

export const manifest =
  "---\nname: greet\ndescription: Greets people.\n---\n\n# Greet\n\nSay hello.\n";

/** A ZIP file of `{path: text or bytes}`. */
export function zip(files, options?) {
  const entries = Object.entries(files).map(([path, content]) => [
    path,
    typeof content === "string" ? strToU8(content) : content,
  ]);

  return Buffer.from(zipSync(Object.fromEntries(entries), options));
}

export const withManifest = (text) => zip({ "SKILL.md": text });

/** A small skill in a repository whose other file makes the archive that many bytes. */
export function archiveOfSize(bytes) {
  const padded = (size) =>
    zip({ "greet/SKILL.md": manifest, other: new Uint8Array(size) }, { level: 0 });

  return padded(bytes - padded(0).length);
}

/** As Finder writes it: each entry's sizes come after its data. */
export function streamedZip(files) {
  const chunks = [];
  const archive = new Zip((_error, chunk) => chunks.push(chunk));

  for (const [path, text] of Object.entries(files)) {
    const entry = new ZipDeflate(path);
    archive.add(entry);
    entry.push(strToU8(text), true);
  }
  archive.end();

  return Buffer.concat(chunks);
}

/** Calls `edit` with the start of each entry's local header, and of its central one. */
export function editHeaders(archive, edit) {
  const end = archive.lastIndexOf("PK\x05\x06");

  for (let at = archive.readUInt32LE(end + 16); at < end; ) {
    // From the flags on, the two headers have the same fields, two bytes apart.
    edit(archive.subarray(archive.readUInt32LE(at + 42)));
    edit(archive.subarray(at + 2));
    at += 46 + archive.readUInt16LE(at + 28) + archive.readUInt16LE(at + 30);
  }

  return archive;
}

export function formOf(fields) {
  const form = new FormData();

  for (const [name, value] of Object.entries(fields)) {
    if (value instanceof Uint8Array) form.set(name, new Blob([value]), "skill.zip");
    else if (value !== undefined) form.set(name, value);
  }

  return form;
}

export function skillForm(fields = {}) {
  const Archive = zip({ "SKILL.md": manifest });

  return formOf({ Name: "greet", Description: "Says hello.", Archive, ...fields });
}

/** Uploads skills and reads them back, as the caller that `api` gives at the time. */
export function skillsOf(api) {
  const upload = (Archive, fields?) => api().post("/api/skills", skillForm({ Archive, ...fields }));
  const fileOf = ({ id }, path) =>
    api().get(`/api/skills/file?${new URLSearchParams({ id, path })}`);

  async function contentsOf(skill) {
    const files = await api().get(`/api/skills/files?id=${skill.id}`);
    const read = files.map(async ({ path }) => [path, (await fileOf(skill, path)).content]);

    return Object.fromEntries(await Promise.all(read));
  }

  return { upload, fileOf, contentsOf };
}
