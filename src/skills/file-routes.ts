import { z } from "zod";
import { notFound } from "../platform/errors.ts";
import { Id } from "../platform/ids.ts";
import { found, owned } from "../platform/ownership.ts";
import { route } from "../platform/route.ts";
import { SkillFileContent, SkillFileInfo } from "./contracts.ts";
import { joinPieces, manifestPath, selectFileInfos, selectPieces } from "./files.ts";
import { selectSkills } from "./saving.ts";
import { skills } from "./tables.ts";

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
    const [owners, files] = await database.batch([
      selectSkills(database, owned(skills, caller.userId, id)),
      selectFileInfos(database, id),
    ]);
    found(owners, "skill");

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
    const [owners, pieces] = await database.batch([
      selectSkills(database, owned(skills, caller.userId, id)),
      selectPieces(database, id, path),
    ]);
    found(owners, "skill");

    const file = joinPieces(pieces);
    if (!file) throw notFound("file in the skill");
    const { text, bytes, ...info } = file;

    return text === null
      ? { ...info, encoding: "base64" as const, content: bytes.toBase64() }
      : { ...info, encoding: "utf-8" as const, content: text };
  },
);

export const skillFileRoutes = [listFiles, getFile];
