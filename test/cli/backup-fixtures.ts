import { randomBytes } from "node:crypto";
import { strToU8, zipSync } from "fflate";

export const rowsOf = (gateway, table) => gateway.query(`select * from ${table} order by rowid`);

/** The form of a skill with a file of that many random bytes. */
export function skillWith(size) {
  const form = new FormData();
  const files = {
    "SKILL.md": strToU8("---\nname: maps\ndescription: Reads maps.\n---\nLook north."),
    "map.bin": randomBytes(size),
  };

  form.set("Name", "maps");
  form.set("Description", "Reads maps.");
  form.set("Archive", new File([zipSync(files, { level: 0 })], "maps.zip"));

  return form;
}
