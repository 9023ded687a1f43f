import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { permissionModes } from "../conversations/interactions.ts";
import type { Caller } from "../platform/caller.ts";
import { type Database, precompile } from "../platform/database.ts";
import { notFound } from "../platform/errors.ts";
import { Id } from "../platform/ids.ts";
import { found } from "../platform/ownership.ts";
import { route } from "../platform/route.ts";
import { ProviderType } from "../providers/contracts.ts";
import { type AgentKind, externalKinds, kindOf } from "./kinds.ts";
import { defaultExtra } from "./rules.ts";
import { isVisible, mayRunValues } from "./sharing.ts";
import { agents } from "./tables.ts";

const agentflowType = 1;

const Target = z.object({
  type: z.int().min(0).max(1).default(0).describe("0 an agent, 1 an Agentflow."),
  id: Id,
});

const Reason = z.string().nullable().describe("Why something is not supported.");

const kindById = precompile((database) =>
  database
    .select({ externalAgentKind: agents.externalAgentKind })
    .from(agents)
    .where(and(eq(agents.id, sql.placeholder("id")), isVisible)),
);

async function readKind(
  database: Database,
  caller: Caller,
  { type, id }: z.output<typeof Target>,
): Promise<AgentKind> {
  if (type === agentflowType) throw notFound("Agentflow");

  const [rows] = await database.batch([kindById({ id, ...mayRunValues(caller) })]);

  return kindOf(found(rows, "agent"));
}

const getPermissionCapabilities = route(
  {
    operationId: "getPermissionCapabilities",
    method: "get",
    path: "/api/agents/permission-capabilities",
    summary: "Get the permission modes in which an agent can run",
    access: "run",
    query: Target,
    data: z.object({
      supportedPermissionModes: z.array(z.enum(permissionModes)),
      supportsNoTools: z.boolean(),
      reason: Reason,
    }),
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, query }) => {
    const kind = await readKind(database, caller, query);
    const canAsk = kind.permissionModes.includes("alwaysAsk");

    return {
      supportedPermissionModes: [...kind.permissionModes],
      supportsNoTools: kind.supportsNoTools,
      reason: canAsk ? null : `${kind.displayName} agents cannot ask before they use a tool.`,
    };
  },
);

const getInputCapabilities = route(
  {
    operationId: "getInputCapabilities",
    method: "get",
    path: "/api/agents/input-capabilities",
    summary: "Get whether an agent takes input during a turn",
    access: "run",
    query: Target,
    data: z.object({ supportsSteer: z.boolean(), reason: Reason }),
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, query }) => {
    const { supportsSteer, displayName } = await readKind(database, caller, query);

    return {
      supportsSteer,
      reason: supportsSteer ? null : `${displayName} agents take no input during a turn.`,
    };
  },
);

const listExternalOptions = route(
  {
    operationId: "listExternalOptions",
    method: "get",
    path: "/api/agents/external-options",
    summary: "List the kinds of External agent that can be defined",
    access: "manage",
    data: z.array(
      z.object({
        kind: z.int().describe("An agent's `externalAgentKind`."),
        displayName: z.string(),
        defaultExtra: z.string().describe("A JSON object, as text."),
        supportedProviderTypes: z.array(ProviderType),
        needsRunner: z.boolean().describe("It runs on your own machine, through `agw runner`."),
        takesResponseSchema: z.boolean(),
      }),
    ),
  },
  async () =>
    externalKinds.map(({ kind, displayName, providerTypes, needsRunner, takesResponseSchema }) => ({
      kind,
      displayName,
      defaultExtra,
      supportedProviderTypes: [...providerTypes],
      needsRunner,
      takesResponseSchema,
    })),
);

export const capabilityRoutes = [
  getPermissionCapabilities,
  getInputCapabilities,
  listExternalOptions,
];
