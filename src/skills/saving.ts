import { eq } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { Database } from "../platform/database.ts";
import { AgwException, notFound } from "../platform/errors.ts";
import { invalidField } from "../platform/fields.ts";
import { newId } from "../platform/ids.ts";
import { found } from "../platform/ownership.ts";
import type { Services } from "../platform/services.ts";
import { now } from "../platform/time.ts";
import { explain, writeThenRead } from "../platform/writes.ts";
import type { Skill, SkillForm } from "./contracts.ts";
import { replaceFiles } from "./files.ts";
import { readLocalSkill, readRemoteSkill } from "./sources.ts";
import { skills } from "./tables.ts";
import { selectOwnSkill, selectSkills, toSkill } from "./views.ts";

export async function createSkill(
  { database, settings }: Services,
  ownerId: string,
  form: SkillForm & { Kind: string },
): Promise<Skill> {
  const { files, ...columns } =
    form.Kind === "Remote" ? await readRemoteSkill(settings, form) : await readLocalSkill(form);
  if (!files) throw invalidField("Archive", "is required", "SkillArchiveCannotBeEmpty");

  const row = { id: newId(), ownerId, createTime: now(), ...columns };
  const insert = database.insert(skills).values(row);

  return save(database, row, [insert, ...replaceFiles(database, row.id, files)]);
}

export async function updateSkill(
  { database, settings }: Services,
  ownerId: string,
  id: string,
  form: SkillForm,
): Promise<Skill> {
  const stored = found(await selectOwnSkill(database, ownerId, id), "skill");
  const { files, ...columns } = stored.remoteUrl
    ? await readRemoteSkill(settings, form)
    : await readLocalSkill(form);

  if (!files && columns.name !== stored.name) {
    const problem = "changes only with an Archive, because SKILL.md holds it too";
    throw invalidField("Name", problem, "SkillNameUpdateRequiresArchive");
  }

  const changes = files ? columns : { description: columns.description };
  const update = database
    .update(skills)
    .set({ ...changes, updateTime: now() })
    .where(eq(skills.id, id));

  return save(database, { id, name: columns.name }, [
    update,
    ...(files ? replaceFiles(database, id, files) : []),
  ]);
}

/** One transaction, so that no turn sees a mix of old and new files. */
async function save(
  database: Database,
  { id, name }: { id: string; name: string },
  writes: BatchItem<"sqlite">[],
): Promise<Skill> {
  const [rows] = await writeThenRead(database, writes, [
    selectSkills(database, eq(skills.id, id)),
  ]).catch(
    explain({
      UNIQUE: () => new AgwException("SkillAlreadyExists", `You already have a skill ${name}.`),
      "FOREIGN KEY": () => notFound("skill"),
    }),
  );

  return toSkill(found(rows, "skill"));
}
