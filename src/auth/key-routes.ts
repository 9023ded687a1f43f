import { and, desc, eq } from "drizzle-orm";
import { z } from "zod";
import { scopes } from "../platform/caller.ts";
import { AgwException } from "../platform/errors.ts";
import { IdParams } from "../platform/ownership.ts";
import { route } from "../platform/route.ts";
import { now } from "../platform/time.ts";
import { explain } from "../platform/writes.ts";
import { ApiKey, newKey, toApiKey } from "./keys.ts";
import { revoke } from "./revocation.ts";
import { credentials } from "./tables.ts";

const KeyRequest = z
  .object({
    name: z.string().trim().min(1).max(64),
    scope: z
      .enum(scopes)
      .nullish()
      .describe(
        "`run` runs agents and reads your conversations. Default: `manage`, which does all.",
      ),
    expiresAt: z.iso
      .datetime({
        offset: true,
        error: "must be a time with its zone, such as 2030-01-31T00:00:00Z",
      })
      .transform((time) => new Date(time).toISOString())
      .refine((time) => time > now(), "must be in the future")
      .nullish()
      .describe("Default: never."),
  })
  .meta({ example: { name: "ci", scope: "run" } });

const isKey = eq(credentials.kind, "key");

const listKeys = route(
  {
    operationId: "listApiKeys",
    method: "get",
    path: "/api/auth/tokens",
    summary: "List your API keys",
    access: "login",
    data: z.array(ApiKey),
  },
  async ({ database, caller }) => {
    const rows = await database
      .select()
      .from(credentials)
      .where(and(isKey, eq(credentials.userId, caller.userId)))
      .orderBy(desc(credentials.id));

    return rows.map(toApiKey);
  },
);

const createKey = route(
  {
    operationId: "createApiKey",
    method: "post",
    path: "/api/auth/tokens",
    summary: "Create an API key",
    description: "`token` is the key. It is shown only here.",
    access: "login",
    body: KeyRequest,
    data: ApiKey.extend({ token: z.string() }),
    errors: ["ApiTokenNameAlreadyExists"],
  },
  async ({ database, caller: { userId }, body }) => {
    const { token, row } = await newKey(body.name);
    const key = { ...row, scope: body.scope ?? undefined, expireTime: body.expiresAt };

    await database
      .insert(credentials)
      .values({ ...key, userId })
      .catch(explain({ UNIQUE: nameTaken }));

    return { ...toApiKey(key), token };
  },
);

function nameTaken(): AgwException {
  return new AgwException("ApiTokenNameAlreadyExists", "You already have a key of that name.");
}

const revokeKey = route(
  {
    operationId: "revokeApiKey",
    method: "delete",
    path: "/api/auth/tokens/{id}",
    summary: "Revoke an API key",
    access: "login",
    params: IdParams,
    errors: ["ApiTokenNotFound"],
  },
  async ({ caller, params, ...services }) => {
    const isRevoked = await revoke(
      services,
      caller.userId,
      and(isKey, eq(credentials.id, params.id)),
    );

    if (!isRevoked) throw new AgwException("ApiTokenNotFound", "No such API key.");
  },
);

export const keyRoutes = [listKeys, createKey, revokeKey];
