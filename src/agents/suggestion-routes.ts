import { and, eq, inArray, sql } from "drizzle-orm";
import { z } from "zod";
import { precompile } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { emptyId, Id } from "../platform/ids.ts";
import { found, owned } from "../platform/ownership.ts";
import { route } from "../platform/route.ts";
import { projectSkills, projects } from "../projects/tables.ts";
import { skills } from "../skills/tables.ts";
import { builtInTools } from "../tools/catalogue.ts";
import type { ToolValue } from "../tools/tool-values.ts";
import { kindOf, suggestionModes } from "./kinds.ts";
import { isVisible, mayRunValues } from "./sharing.ts";
import { agentSkills, agents } from "./tables.ts";

const Suggestion = z.object({
  text: z.string().describe("A slash and the name."),
  description: z.string(),
  kind: z.enum(["skill", "tool"]),
});

type Suggestion = z.output<typeof Suggestion>;

const userId = sql.placeholder("userId");
const agentId = sql.placeholder("agentId");
const projectId = sql.placeholder("projectId");

const agentById = precompile((database) =>
  database
    .select({
      ownerId: agents.ownerId,
      externalAgentKind: agents.externalAgentKind,
      isShared: agents.isShared,
      tools: agents.tools,
    })
    .from(agents)
    .where(and(eq(agents.id, agentId), isVisible)),
);

const projectById = precompile((database) =>
  database
    .select({ tools: projects.tools })
    .from(projects)
    .where(owned(projects, userId, projectId)),
);

const boundSkills = precompile((database) => {
  const ofProject = database
    .select({ id: projectSkills.skillId })
    .from(projectSkills)
    .innerJoin(agents, and(eq(agents.id, agentId), eq(agents.isShared, false)))
    .where(eq(projectSkills.projectId, projectId));
  const ofEither = database
    .select({ id: agentSkills.skillId })
    .from(agentSkills)
    .where(eq(agentSkills.agentId, agentId))
    .union(ofProject);

  return database
    .select({ name: skills.name, description: skills.description })
    .from(skills)
    .where(inArray(skills.id, ofEither));
});

const getSuggestions = route(
  {
    operationId: "getSuggestions",
    method: "get",
    path: "/api/agents/suggestions",
    summary: "List the skills and tools for a chat's `/` menu",
    description:
      "Those of the agent and, unless it is shared, of the project. None for another user's agent.",
    access: "run",
    query: z.object({ agentId: Id, projectId: Id.default(emptyId) }),
    data: z.object({ mode: z.enum(suggestionModes), suggestions: z.array(Suggestion) }),
    errors: ["AgentNotFound", "ResourceNotFound"],
  },
  async ({ database, caller, query }) => {
    const values = { ...query, ...mayRunValues(caller) };
    const [[agent], projectRows, skillRows] = await database.batch([
      agentById(values),
      projectById(values),
      boundSkills(values),
    ]);

    if (!agent) throw new AgwException("AgentNotFound", "No such agent.");
    const projectTools = query.projectId === emptyId ? [] : found(projectRows, "project").tools;

    const mode = kindOf(agent).suggestionMode;
    if (mode !== "system" || agent.ownerId !== caller.userId) return { mode, suggestions: [] };

    const suggestions = [
      ...suggest("skill", skillRows),
      ...suggest("tool", membersOf([...agent.tools, ...(agent.isShared ? [] : projectTools)])),
    ];

    // Names of skills and tools are in lowercase.
    return {
      mode,
      suggestions: suggestions.sort((one, other) => (one.text < other.text ? -1 : 1)),
    };
  },
);

interface Described {
  name: string;
  description: string;
}

function suggest(kind: Suggestion["kind"], entries: Described[]): Suggestion[] {
  return entries.map(({ name, description }) => ({ text: `/${name}`, description, kind }));
}

function membersOf(values: ToolValue[]): Described[] {
  return builtInTools
    .filter(({ name }) => values.some(({ definition }) => definition.name === name))
    .flatMap(({ members }) => members);
}

export const suggestionRoutes = [getSuggestions];
