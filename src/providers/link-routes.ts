import { and, eq, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { matching } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { invalidField } from "../platform/fields.ts";
import { Id, newId } from "../platform/ids.ts";
import { deleteOwned, found, IdParams, type OwnedTable, owned } from "../platform/ownership.ts";
import { route } from "../platform/route.ts";
import { now } from "../platform/time.ts";
import { explain } from "../platform/writes.ts";
import { Link, LinkUpdate, NewLink } from "./contracts.ts";
import { linkInUse } from "./links.ts";
import { links, models, providers } from "./tables.ts";
import { selectLinks, toLink } from "./views.ts";

const noTerms = { inputPrice: 0, outputPrice: 0, cacheRead: 0, cacheWrite: 0, rpsLimit: 0 };

const listLinks = route(
  {
    operationId: "listModelProviders",
    method: "get",
    path: "/api/model-providers",
    summary: "List the links between models and providers",
    description: "A link's `id` is what an agent names as its `modelProviderId`.",
    access: "manage",
    query: z.object({ modelId: Id.optional(), providerId: Id.optional() }),
    data: z.array(Link),
  },
  async ({ database, caller, query: { modelId, providerId } }) => {
    const rows = await selectLinks(
      database,
      and(
        eq(links.ownerId, caller.userId),
        matching(links.modelId, modelId),
        matching(links.providerId, providerId),
      ),
    );

    return rows.map(toLink);
  },
);

const getLink = route(
  {
    operationId: "getModelProvider",
    method: "get",
    path: "/api/model-providers/{id}",
    summary: "Get a link",
    access: "manage",
    params: IdParams,
    data: Link,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, params }) =>
    toLink(found(await selectLinks(database, owned(links, caller.userId, params.id)), "link")),
);

const createLink = route(
  {
    operationId: "createModelProvider",
    method: "post",
    path: "/api/model-providers",
    summary: "Link a model to a provider",
    description: "A number that is left out is 0.",
    access: "manage",
    body: NewLink,
    data: Link,
  },
  async ({ database, caller: { userId: ownerId }, body }) => {
    const id = newId();

    // Null for a missing or foreign record, which the column refuses.
    const ownId = (table: OwnedTable, given: string): SQL =>
      sql`${database
        .select({ id: table.id })
        .from(table)
        .where(owned(table, ownerId, given))}`;

    const insert = database.insert(links).values({
      ...noTerms,
      ...body,
      id,
      ownerId,
      createTime: now(),
      modelId: ownId(models, body.modelId),
      providerId: ownId(providers, body.providerId),
    });

    const [, rows] = await database.batch([insert, selectLinks(database, eq(links.id, id))]).catch(
      explain({
        UNIQUE: () => invalidField("modelId", "is already linked to this provider"),
        "NOT NULL": () =>
          new AgwException("InvalidParam", "modelId or providerId: no such model or provider."),
      }),
    );

    return toLink(found(rows, "link"));
  },
);

const updateLink = route(
  {
    operationId: "updateModelProvider",
    method: "put",
    path: "/api/model-providers/{id}",
    summary: "Change a link's prices",
    description: "A number that is left out keeps its value.",
    access: "manage",
    params: IdParams,
    body: LinkUpdate,
    data: Link,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, params, body }) => {
    const link = owned(links, caller.userId, params.id);

    const [, rows] = await database.batch([
      database
        .update(links)
        .set({ ...body, updateTime: now() })
        .where(link),
      selectLinks(database, link),
    ]);

    return toLink(found(rows, "link"));
  },
);

const deleteLink = route(
  {
    operationId: "deleteModelProvider",
    method: "delete",
    path: "/api/model-providers/{id}",
    summary: "Delete a link",
    access: "manage",
    params: IdParams,
    errors: ["ResourceNotFound", "ModelProviderInUse"],
  },
  ({ database, caller, params }) =>
    deleteOwned(database, links, caller.userId, params.id, "link").catch(
      explain({ "FOREIGN KEY": linkInUse }),
    ),
);

export const linkRoutes = [listLinks, getLink, createLink, updateLink, deleteLink];
