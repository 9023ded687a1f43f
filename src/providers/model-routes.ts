import { eq } from "drizzle-orm";
import { z } from "zod";
import { invalidField } from "../platform/fields.ts";
import { newId } from "../platform/ids.ts";
import { deleteOwned, found, IdParams, owned } from "../platform/ownership.ts";
import { route } from "../platform/route.ts";
import { now } from "../platform/time.ts";
import { explain } from "../platform/writes.ts";
import { Model, ModelInput } from "./contracts.ts";
import { linkInUse } from "./links.ts";
import { models } from "./tables.ts";
import { toModel } from "./views.ts";

const explainRefusal = explain({
  UNIQUE: () => invalidField("name", "you already have a model of that name"),
  "FOREIGN KEY": linkInUse,
});

const listModels = route(
  {
    operationId: "listModels",
    method: "get",
    path: "/api/models",
    summary: "List your models, by name",
    access: "manage",
    data: z.array(Model),
  },
  async ({ database, caller }) => {
    const rows = await database
      .select()
      .from(models)
      .where(eq(models.ownerId, caller.userId))
      .orderBy(models.name);

    return rows.map(toModel);
  },
);

const getModel = route(
  {
    operationId: "getModel",
    method: "get",
    path: "/api/models/{id}",
    summary: "Get a model",
    access: "manage",
    params: IdParams,
    data: Model,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, params }) => {
    const rows = await database
      .select()
      .from(models)
      .where(owned(models, caller.userId, params.id));

    return toModel(found(rows, "model"));
  },
);

const createModel = route(
  {
    operationId: "createModel",
    method: "post",
    path: "/api/models",
    summary: "Create a model",
    access: "manage",
    body: ModelInput,
    data: Model,
  },
  async ({ database, caller, body }) => {
    const row = {
      id: newId(),
      ...body,
      description: body.description ?? null,
      ownerId: caller.userId,
      createTime: now(),
      updateTime: null,
    };
    await database.insert(models).values(row).catch(explainRefusal);

    return toModel(row);
  },
);

const updateModel = route(
  {
    operationId: "updateModel",
    method: "put",
    path: "/api/models/{id}",
    summary: "Change a model",
    access: "manage",
    params: IdParams,
    body: ModelInput,
    data: Model,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, params, body }) => {
    const rows = await database
      .update(models)
      .set({ ...body, updateTime: now() })
      .where(owned(models, caller.userId, params.id))
      .returning()
      .catch(explainRefusal);

    return toModel(found(rows, "model"));
  },
);

const deleteModel = route(
  {
    operationId: "deleteModel",
    method: "delete",
    path: "/api/models/{id}",
    summary: "Delete a model and its links",
    access: "manage",
    params: IdParams,
    errors: ["ResourceNotFound", "ModelProviderInUse"],
  },
  ({ database, caller, params }) =>
    deleteOwned(database, models, caller.userId, params.id, "model").catch(explainRefusal),
);

export const modelRoutes = [listModels, getModel, createModel, updateModel, deleteModel];
