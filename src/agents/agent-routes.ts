import { and, desc, eq, ne, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { precompile } from "../platform/database.ts";
import type { ErrorName } from "../platform/errors.ts";
import { Id } from "../platform/ids.ts";
import { deleteOwned, found, IdParams, owned } from "../platform/ownership.ts";
import { pagedList } from "../platform/paged-list.ts";
import { contains, PageQuery, pageOf } from "../platform/paging.ts";
import { IfUnchanged } from "../platform/preconditions.ts";
import { route } from "../platform/route.ts";
import { now } from "../platform/time.ts";
import { Agent, AgentListItem, AgentUpdate, NewAgent } from "./contracts.ts";
import { createAgent, updateAgent } from "./saving.ts";
import { mayRun, mayRunValues } from "./sharing.ts";
import { agents } from "./tables.ts";
import { selectAgents, selectListItems, toAgent, toListItem, toSharedItem } from "./views.ts";

/** How SQLite spells it. */
const noLimit = -1;

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
const runnableAgentsWhere = (which: SQL | undefined) =>
  precompile((database) =>
    selectListItems(database, which).orderBy(agents.name).limit(sql.placeholder("limit")),
  );

const runnableAgents = runnableAgentsWhere(mayRun);

const ListQuery = z.object({
  search: PageQuery.shape.search,
  id: Id.optional().describe("Keeps only this agent."),
  owner: z.enum(["others"]).optional().describe("Keeps only the agents that others share."),
  limit: z.int32().min(1).optional().describe("Keeps only the first so many."),
});

const agentById = precompile((database) =>
  selectAgents(database, owned(agents, sql.placeholder("ownerId"), sql.placeholder("id"))),
);

const readAgentPage = pagedList({
  table: agents,
  scope: eq(agents.ownerId, sql.placeholder("ownerId")),
  select: (database, which) =>
    selectAgents(database, which).orderBy(desc(agents.changeTime), desc(agents.id)),
  toItem: toAgent,
});

const settingsErrors: ErrorName[] = [
  "AdministratorRequired",
  "SystemAgentRequiresModelProvider",
  "InvalidAgentExtraSettings",
  "InvalidAgentEnvironmentVariableName",
  "InvalidUrl",
  "AgentCardUnreadable",
];

function isNamedLike(search: string | undefined): SQL | undefined {
  if (!search) return undefined;

  return or(contains(agents.name, search), contains(agents.displayName, search));
}

const listAgents = route(
  {
    operationId: "listAgents",
    method: "get",
    path: "/api/agents",
    summary: "List the agents that you can run, by name",
    description:
      "Your enabled agents and the shared ones. The settings of another user's agent are blank, " +
      "and so are all for a key of the `run` scope.",
    access: "run",
    query: ListQuery,
    data: z.array(AgentListItem),
  },
  async ({ database, caller, query: { search, id, owner, limit = noLimit } }) => {
    const filter = and(
      isNamedLike(search),
      id ? eq(agents.id, id) : undefined,
      owner && ne(agents.ownerId, caller.userId),
    );
    const select = filter ? runnableAgentsWhere(and(mayRun, filter)) : runnableAgents;
    const [rows] = await database.batch([select({ ...mayRunValues(caller), limit })]);

    return rows.map((row) =>
      row.ownerId === caller.userId && caller.scope === "manage"
        ? toListItem(row)
        : toSharedItem(row),
    );
  },
);

const pageAgents = route(
  {
    operationId: "pageAgents",
    method: "get",
    path: "/api/agents/paged",
    summary: "Page through all your agents, the last changed first",
    access: "manage",
    query: PageQuery,
    data: pageOf(Agent),
    errors: ["InvalidPageSize"],
  },
  ({ database, caller, query }) =>
    readAgentPage(database, query, { ownerId: caller.userId }, isNamedLike(query.search)),
);

const getAgent = route(
  {
    operationId: "getAgent",
    method: "get",
    path: "/api/agents/{id}",
    summary: "Get an agent",
    access: "manage",
    params: IdParams,
    data: Agent,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, params }) => {
    const [rows] = await database.batch([agentById({ ownerId: caller.userId, id: params.id })]);

    return toAgent(found(rows, "agent"));
  },
);

const postAgent = route(
  {
    operationId: "createAgent",
    method: "post",
    path: "/api/agents",
    summary: "Create an agent",
    access: "manage",
    body: NewAgent,
    data: Agent,
    errors: settingsErrors,
  },
  (input) => createAgent(input, input.caller, input.body),
);

const putAgent = route(
  {
    operationId: "updateAgent",
    method: "put",
    path: "/api/agents/{id}",
    summary: "Change an agent",
    description:
      "A System agent is replaced: it needs `displayName`, `description`, `systemPrompt` and " +
      "`modelProviderId`, and loses the tools, servers, skills and variables that are left out. " +
      "An External agent is patched. Either keeps `responseSchema`, `modelOptions`, `maxSteps`, " +
      "`toolPolicies` and `isShared` when they are left out.",
    access: "manage",
    params: IdParams,
    query: IfUnchanged,
    body: AgentUpdate,
    data: Agent,
    errors: ["ResourceNotFound", "RecordChanged", ...settingsErrors],
  },
  (input) => updateAgent(input, input.caller, { ...input.params, ...input.query }, input.body),
);

const enableAgent = route(
  {
    operationId: "setAgentEnabled",
    method: "put",
    path: "/api/agents/enabled",
    summary: "Enable or disable an agent",
    access: "manage",
    body: z
      .object({ agentId: Id, enable: z.boolean() })
      .meta({ example: { agentId: "019b7a3e-7e55-7a01-9d3c-6b2f84c0a5e1", enable: false } }),
    data: Agent,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller: { userId: ownerId }, body: { agentId: id, enable } }) => {
    const [, rows] = await database.batch([
      database
        .update(agents)
        .set({ enable, updateTime: now() })
        .where(owned(agents, ownerId, id)),
      agentById({ ownerId, id }),
    ]);

    return toAgent(found(rows, "agent"));
  },
);

const deleteAgent = route(
  {
    operationId: "deleteAgent",
    method: "delete",
    path: "/api/agents/{id}",
    summary: "Delete an agent",
    description: "Its conversations stay.",
    access: "manage",
    params: IdParams,
    errors: ["ResourceNotFound"],
  },
  ({ database, caller, params }) =>
    deleteOwned(database, agents, caller.userId, params.id, "agent"),
);

export const agentRecordRoutes = [
  listAgents,
  pageAgents,
  getAgent,
  postAgent,
  putAgent,
  enableAgent,
  deleteAgent,
];
