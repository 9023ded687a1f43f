import { z } from "zod";
import { notFound } from "../platform/errors.ts";
import { Id } from "../platform/ids.ts";
import { found } from "../platform/ownership.ts";
import { route } from "../platform/route.ts";
import { SkillFileContent, SkillFileInfo } from "./contracts.ts";
import { joinPieces, manifestPath, selectPieces, selectSkillFiles } from "./files.ts";
import { selectOwnSkill } from "./views.ts";

const listFiles = route(
  {
    operationId: "listSkillFiles",
    method: "get",
    path: "/api/skills/files",
    summary: "List a skill's files",
    access: "manage",
    query: z.object({ id: Id }),
    data: z.array(SkillFileInfo),
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, query: { id } }) => {
    const [ownSkills, files] = await database.batch([
      selectOwnSkill(database, caller.userId, id),
      selectSkillFiles(database, id),
    ]);
    found(ownSkills, "skill");

    return files;
  },
);

const getFile = route(
  {
    operationId: "getSkillFile",
    method: "get",
    path: "/api/skills/file",
    summary: "Read one of a skill's files",
    access: "manage",
    query: z.object({ id: Id, path: z.string().default(manifestPath) }),
    data: SkillFileContent,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, query: { id, path } }) => {
    const [ownSkills, pieces] = await database.batch([
      selectOwnSkill(database, caller.userId, id),
      selectPieces(database, id, path),
    ]);
    found(ownSkills, "skill");

    const file = joinPieces(pieces);
    if (!file) throw notFound("file in the skill");
    const { text, bytes, ...info } = file;

    return text === null
      ? { ...info, encoding: "base64" as const, content: bytes.toBase64() }
      : { ...info, encoding: "utf-8" as const, content: text };
  },
);

export const skillFileRoutes = [listFiles, getFile];
