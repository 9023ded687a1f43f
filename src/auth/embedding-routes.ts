import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { agents } from "../agents/tables.ts";
import { Timestamp } from "../platform/audit.ts";
import { inList } from "../platform/database.ts";
import { invalidField, optionalText } from "../platform/fields.ts";
import { Id } from "../platform/ids.ts";
import { route } from "../platform/route.ts";
import { timeIn } from "../platform/time.ts";
import { writeFor } from "./accounts.ts";
import { authenticationRequired, deleteExpired, newCredential } from "./credentials.ts";
import { credentials } from "./tables.ts";

/** Both limits keep a caller small enough for a socket's attachment. */
const maxAgents = 16;
const maxExternalIdLength = 128;

// Not trimmed and not folded: two ids that differ at all may be two people.
const ExternalId = z
  .union([z.string(), z.int().transform(String)], "must be text or a whole number")
  .pipe(
    z
      .string()
      .min(1)
      .max(maxExternalIdLength)
      .refine(
        (id) => !/^\s|\s$|[\p{Cc}\p{Cs}]/u.test(id),
        "must have no outer spaces or control characters",
      ),
  );

const TokenRequest = z
  .object({
    application: z
      .string()
      .trim()
      .toLowerCase()
      .regex(/^[a-z\d][a-z\d._-]{0,63}$/, "must be up to 64 letters, digits, dots or hyphens")
      .describe("A name of your choice. It keeps this application's users apart from another's."),
    externalId: ExternalId.describe("The application's own, permanent id of the user."),
    displayName: optionalText(256),
    agentIds: z
      .array(Id)
      .min(1)
      .max(maxAgents)
      .describe("The shared agents that the token may run."),
    expiresInSeconds: z.int().min(1).max(3600).default(900),
  })
  .meta({
    example: {
      application: "shop",
      externalId: "customer-42",
      agentIds: ["0198c0de-0000-7000-8000-000000000001"],
    },
  });

const createToken = route(
  {
    operationId: "createEmbeddingToken",
    method: "post",
    path: "/api/auth/embedding-tokens",
    summary: "Get a short-lived token for a user of your application",
    description:
      "Call this from your backend. The token has the `run` scope, runs only the named agents, " +
      "and ends no later than the key that asked for it.",
    access: "admin",
    body: TokenRequest,
    data: z
      .object({ token: z.string(), expiresAt: Timestamp, userId: z.string() })
      .meta({ id: "EmbeddingToken" }),
    errors: ["AgentNotFound", "UserDisabled"],
  },
  async ({ database, caller, body }) => {
    const { application, externalId, displayName, expiresInSeconds } = body;
    const agentIds = [...new Set(body.agentIds)];
    const parentId = caller.credentialId;

    const [shared, [parent]] = await database.batch([
      database
        .select({ id: agents.id })
        .from(agents)
        .where(and(inList(agents.id, agentIds), eq(agents.isShared, true))),
      database
        .select({ expireTime: credentials.expireTime })
        .from(credentials)
        .where(eq(credentials.id, parentId)),
    ]);
    if (!parent) throw authenticationRequired();

    const unshared = agentIds.find((id) => !shared.some((agent) => agent.id === id));
    if (unshared) throw invalidField("agentIds", `${unshared} is no shared agent`, "AgentNotFound");

    const wanted = timeIn(expiresInSeconds * 1000);
    const expireTime = parent.expireTime && parent.expireTime < wanted ? parent.expireTime : wanted;
    const { token, row } = await newCredential("embedding");

    // A login provider's issuer is an HTTP(S) URL, so none can speak for these users.
    const profile = {
      issuer: `embedding:${application}`,
      subject: externalId,
      displayName: displayName ?? undefined,
      application,
    };

    const { userId } = await writeFor(database, profile, (userId) => [
      deleteExpired(database, "embedding"),
      database
        .insert(credentials)
        .values({ ...row, userId, scope: "run", agentIds, parentId, expireTime }),
    ]);

    return { token, expiresAt: expireTime, userId };
  },
);

export const embeddingRoutes = [createToken];
