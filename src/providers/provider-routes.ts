import { desc, eq } from "drizzle-orm";
import { z } from "zod";
import { deleteOwned, found, IdParams, owned } from "../platform/ownership.ts";
import { IfUnchanged } from "../platform/preconditions.ts";
import { route } from "../platform/route.ts";
import { explain } from "../platform/writes.ts";
import { Provider, ProviderInput } from "./contracts.ts";
import { linkInUse } from "./links.ts";
import { createProvider, updateProvider } from "./saving.ts";
import { providers } from "./tables.ts";
import { toProvider } from "./views.ts";

const listProviders = route(
  {
    operationId: "listProviders",
    method: "get",
    path: "/api/providers",
    summary: "List your providers, newest first",
    access: "manage",
    data: z.array(Provider),
  },
  async ({ database, caller }) => {
    const rows = await database
      .select()
      .from(providers)
      .where(eq(providers.ownerId, caller.userId))
      .orderBy(desc(providers.createTime), desc(providers.id));

    return rows.map((row) => toProvider(row));
  },
);

const getProvider = route(
  {
    operationId: "getProvider",
    method: "get",
    path: "/api/providers/{id}",
    summary: "Get a provider",
    access: "manage",
    params: IdParams,
    data: Provider,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, params }) => {
    const rows = await database
      .select()
      .from(providers)
      .where(owned(providers, caller.userId, params.id));

    return toProvider(found(rows, "provider"));
  },
);

const postProvider = route(
  {
    operationId: "createProvider",
    method: "post",
    path: "/api/providers",
    summary: "Create a provider, with its models and links",
    access: "manage",
    body: ProviderInput,
    data: Provider,
    errors: ["InvalidUrl"],
  },
  (input) => createProvider(input, input.caller.userId, input.body),
);

const putProvider = route(
  {
    operationId: "updateProvider",
    method: "put",
    path: "/api/providers/{id}",
    summary: "Change a provider",
    description:
      "A mask keeps the stored key or header, and so does leaving out `authConfigs` or " +
      "`headers`. With a new endpoint, every secret must be entered again.",
    access: "manage",
    params: IdParams,
    query: IfUnchanged,
    body: ProviderInput,
    data: Provider,
    errors: ["ResourceNotFound", "RecordChanged", "InvalidUrl", "ModelProviderInUse"],
  },
  (input) =>
    updateProvider(input, input.caller.userId, { ...input.params, ...input.query }, input.body),
);

const deleteProvider = route(
  {
    operationId: "deleteProvider",
    method: "delete",
    path: "/api/providers/{id}",
    summary: "Delete a provider, its keys and its links",
    access: "manage",
    params: IdParams,
    errors: ["ResourceNotFound", "ModelProviderInUse"],
  },
  ({ database, caller, params }) =>
    deleteOwned(database, providers, caller.userId, params.id, "provider").catch(
      explain({ "FOREIGN KEY": linkInUse }),
    ),
);

export const providerRecordRoutes = [
  listProviders,
  getProvider,
  postProvider,
  putProvider,
  deleteProvider,
];
