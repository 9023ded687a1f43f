import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import type { ErrorName } from "../platform/errors.ts";
import { deleteOwned, found, IdParams, owned } from "../platform/ownership.ts";
import { pagedList } from "../platform/paged-list.ts";
import { contains, PageQuery, pageOf } from "../platform/paging.ts";
import { route } from "../platform/route.ts";
import { NewSkillForm, Skill, SkillForm } from "./contracts.ts";
import { createSkill, updateSkill } from "./saving.ts";
import { maxArchiveBytes } from "./sources.ts";
import { skills } from "./tables.ts";
import { selectSkills, toSkill } from "./views.ts";

const formErrors: ErrorName[] = [
  "SkillNameRequired",
  "SkillNameTooLong",
  "SkillNameInvalidFormat",
  "SkillDescriptionRequired",
  "SkillDescriptionTooLong",
  "SkillArchiveCannotBeEmpty",
  "SkillArchiveMustBeZip",
  "SkillArchiveMissingSkillMarkdown",
  "SkillArchiveContainsInvalidPaths",
  "SkillMarkdownMissingFrontmatter",
  "SkillMarkdownIncompleteFrontmatter",
  "SkillKindInvalid",
  "SkillSourceDigestInvalid",
  "SkillSourceDigestRequiresArchive",
  "SkillAlreadyExists",
  "RemoteSkillUrlRequired",
  "RemoteSkillUrlInvalid",
  "RemoteSkillArchiveNotAllowed",
  "RemoteSkillFetchFailed",
  "RemoteSkillResponseInvalid",
];

const readSkillPage = pagedList({
  table: skills,
  scope: eq(skills.ownerId, sql.placeholder("ownerId")),
  select: selectSkills,
  toItem: toSkill,
});

const listSkills = route(
  {
    operationId: "listSkills",
    method: "get",
    path: "/api/skills",
    summary: "List your skills, the last changed first",
    access: "manage",
    data: z.array(Skill),
  },
  async ({ database, caller }) =>
    (await selectSkills(database, eq(skills.ownerId, caller.userId))).map(toSkill),
);

const pageSkills = route(
  {
    operationId: "pageSkills",
    method: "get",
    path: "/api/skills/paged",
    summary: "Get a page of your skills",
    access: "manage",
    query: PageQuery,
    data: pageOf(Skill),
    errors: ["InvalidPageSize"],
  },
  ({ database, caller, query }) => {
    const filter = query.search ? contains(skills.name, query.search) : undefined;

    return readSkillPage(database, query, { ownerId: caller.userId }, filter);
  },
);

const getSkill = route(
  {
    operationId: "getSkill",
    method: "get",
    path: "/api/skills/{id}",
    summary: "Get a skill",
    access: "manage",
    params: IdParams,
    data: Skill,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, params }) =>
    toSkill(found(await selectSkills(database, owned(skills, caller.userId, params.id)), "skill")),
);

const postSkill = route(
  {
    operationId: "createSkill",
    method: "post",
    path: "/api/skills",
    summary: "Add a skill, from a ZIP file or from the address of one",
    access: "manage",
    body: NewSkillForm,
    maxFormBytes: maxArchiveBytes,
    data: Skill,
    errors: formErrors,
  },
  (input) => createSkill(input, input.caller.userId, input.body),
);

const putSkill = route(
  {
    operationId: "updateSkill",
    method: "put",
    path: "/api/skills/{id}",
    summary: "Change a skill",
    description:
      "A local skill keeps its files unless the form has an `Archive`. A remote skill is " +
      "downloaded again.",
    access: "manage",
    params: IdParams,
    body: SkillForm,
    maxFormBytes: maxArchiveBytes,
    data: Skill,
    errors: ["ResourceNotFound", "SkillNameUpdateRequiresArchive", ...formErrors],
  },
  (input) => updateSkill(input, input.caller.userId, input.params.id, input.body),
);

const deleteSkill = route(
  {
    operationId: "deleteSkill",
    method: "delete",
    path: "/api/skills/{id}",
    summary: "Delete a skill and its files, and take it from its agents and projects",
    access: "manage",
    params: IdParams,
    errors: ["ResourceNotFound"],
  },
  ({ database, caller, params }) =>
    deleteOwned(database, skills, caller.userId, params.id, "skill"),
);

export const skillRecordRoutes = [
  listSkills,
  pageSkills,
  getSkill,
  postSkill,
  putSkill,
  deleteSkill,
];
