import { z } from "zod";
import { bind } from "../../platform/binding.ts";
import type { Database } from "../../platform/database.ts";
import { AgwException } from "../../platform/errors.ts";
import { readSkillFile, selectSkillFiles } from "../../skills/files.ts";
import { parametersOf, type RemoteTool, type ToolResult } from "./tool.ts";

export interface Skill {
  id: string;
  name: string;
  description: string;
}

const SkillName = z.object({
  skill: z.string().trim().toLowerCase().describe("The skill's name."),
});
const SkillPath = SkillName.extend({ path: z.string().describe("As load_skill lists it.") });

/** For the system prompt. */
export function describeSkills(skills: Skill[]): string {
  if (skills.length === 0) return "";

  return [
    "You have these skills. When one fits the task, or the user names it as /name, read it with load_skill first.",
    ...skills.map(({ name, description }) => `- ${name}: ${description.replaceAll(/\s+/g, " ")}`),
  ].join("\n");
}

export function skillTools(database: Database, skills: Skill[]): RemoteTool[] {
  if (skills.length === 0) return [];

  const shared = {
    kind: "remote",
    approval: "never",
    isPlanSafe: true,
    isRepeatable: true,
  } as const;

  function idOf(name: string): string {
    const skill = skills.find((skill) => skill.name === name);
    if (skill) return skill.id;

    throw new AgwException("InvalidParam", `There is no skill named ${name}.`);
  }

  async function read(skillId: string, path: string): Promise<string> {
    const file = await readSkillFile(database, skillId, path);
    if (typeof file?.text === "string") return file.text;

    throw new AgwException(
      "InvalidParam",
      file ? `${path} is not text.` : `The skill has no file ${path}.`,
    );
  }

  return [
    {
      ...shared,
      name: "load_skill",
      description: "Gives a skill's instructions, and the list of its files.",
      parameters: parametersOf(SkillName),

      async run(values): Promise<ToolResult> {
        const id = idOf(bind(SkillName, values).skill);
        const [text, files] = await Promise.all([
          read(id, "SKILL.md"),
          selectSkillFiles(database, id),
        ]);

        return {
          content: `${text}\n\nThe skill's files:\n${files.map(({ path }) => path).join("\n")}`,
        };
      },
    },
    {
      ...shared,
      name: "read_skill_file",
      description: "Gives one of a skill's text files. Scripts can be read, but not run.",
      parameters: parametersOf(SkillPath),

      async run(values): Promise<ToolResult> {
        const { skill, path } = bind(SkillPath, values);

        return { content: await read(idOf(skill), path) };
      },
    },
  ];
}
