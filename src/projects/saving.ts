import { eq } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { replaceBindings, requireBindable, selectBindable } from "../agents/bindings.ts";
import { markForErasure, wakeJanitor } from "../conversations/erasure.ts";
import { AgwException } from "../platform/errors.ts";
import { invalidField } from "../platform/fields.ts";
import { newId } from "../platform/ids.ts";
import { found, owned } from "../platform/ownership.ts";
import { type Edited, failIfChanged, recordChanged } from "../platform/preconditions.ts";
import { sealMap } from "../platform/secret-maps.ts";
import type { Services } from "../platform/services.ts";
import { now } from "../platform/time.ts";
import { explain, writeThenRead } from "../platform/writes.ts";
import type { Project, ProjectInput } from "./contracts.ts";
import { toFolderName } from "./folder-name.ts";
import { projects } from "./tables.ts";
import { projectHolder, selectProjects, toProject } from "./views.ts";

export async function createProject(
  services: Services,
  ownerId: string,
  input: ProjectInput,
): Promise<Project> {
  const { database, vault } = services;
  const name = toFolderName(input.name);
  requireBindable(input, await selectBindable(database, ownerId, input));

  const id = newId();
  const insert = database.insert(projects).values({
    ...columnsOf(input),
    id,
    ownerId,
    createTime: now(),
    name,
    isBuiltIn: false,
    tools: input.tools ?? [],
    environmentVariables: await sealMap(vault, input.environmentVariables ?? {}),
  });

  return save(services, id, [insert], input);
}

export async function updateProject(
  services: Services,
  ownerId: string,
  edited: Edited,
  input: ProjectInput,
): Promise<Project> {
  const { id } = edited;
  const { database, vault } = services;

  const [rows, bindable] = await database.batch([
    database
      .select()
      .from(projects)
      .where(owned(projects, ownerId, id)),
    selectBindable(database, ownerId, input),
  ]);

  const stored = found(rows, "project");
  if (stored.isBuiltIn && input.name !== stored.name) throw builtInCannotBe("renamed");
  requireBindable(input, bindable);

  const variables = input.environmentVariables;
  const update = database
    .update(projects)
    .set({
      ...columnsOf(input),
      environmentVariables: variables
        ? await sealMap(vault, variables, stored.environmentVariables)
        : undefined,
      updateTime: now(),
    })
    .where(eq(projects.id, id));

  return save(services, id, [...failIfChanged(database, projects, edited), update], input);
}

export async function removeProject(
  { database, env }: Services,
  ownerId: string,
  id: string,
): Promise<void> {
  const project = owned(projects, ownerId, id);

  const rows = await database
    .select({ isBuiltIn: projects.isBuiltIn })
    .from(projects)
    .where(project);
  if (found(rows, "project").isBuiltIn) throw builtInCannotBe("deleted");

  await database.batch([
    database.delete(projects).where(project),
    markForErasure(database, ownerId, { projectId: id }),
  ]);
  await wakeJanitor(env);
}

/** With the code that AGW gives, which treats such a project as missing. */
function builtInCannotBe(changed: "renamed" | "deleted"): AgwException {
  return new AgwException("ResourceNotFound", `A built-in project cannot be ${changed}.`);
}

/** drizzle leaves a column alone whose value is undefined. */
function columnsOf(input: ProjectInput): Partial<typeof projects.$inferInsert> {
  return {
    name: input.name,
    description: input.description,
    workspace: input.workspace,
    extraSetting: input.extraSetting,
    additionalDirectories: input.additionalDirectories ?? undefined,
    tools: input.tools ?? undefined,
    retentionDays: input.retentionDays,
  };
}

async function save(
  { database, env }: Services,
  id: string,
  writes: BatchItem<"sqlite">[],
  input: ProjectInput,
): Promise<Project> {
  const [rows] = await writeThenRead(
    database,
    [...writes, ...replaceBindings(database, projectHolder, id, input)],
    [selectProjects(database, eq(projects.id, id))],
  ).catch(
    explain({
      "NOT NULL": () => recordChanged("project"),
      UNIQUE: () => invalidField("name", "you already have a project of that name"),
    }),
  );

  const project = toProject(found(rows, "project"));
  if (input.retentionDays) await wakeJanitor(env);

  return project;
}
