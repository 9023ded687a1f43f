import { z } from "zod";
import { AgwException } from "../platform/errors.ts";
import { type Route, route } from "../platform/route.ts";
import { PromptKind, QuickPrompt, QuickPromptLists, QuickPromptUpdate } from "./contracts.ts";
import { readLists, replaceList } from "./lists.ts";

const listQuickPrompts = route(
  {
    operationId: "listQuickPrompts",
    method: "get",
    path: "/api/quick-prompts",
    summary: "List the quick prompts: everyone's, and then your own",
    access: "run",
    data: z.array(QuickPrompt),
  },
  async ({ database, caller }) => {
    const { system, user } = await readLists(database, caller.userId);

    // An application's visitors are not of the team.
    return caller.externalId === undefined ? [...system.items, ...user.items] : [];
  },
);

const getQuickPromptLists = route(
  {
    operationId: "getQuickPromptLists",
    method: "get",
    path: "/api/quick-prompts/manage",
    summary: "Get both lists of quick prompts, with the versions that a change needs",
    access: "manage",
    data: QuickPromptLists,
  },
  async ({ database, caller }) => {
    const { system, user } = await readLists(database, caller.userId);

    return {
      system: { items: system.items },
      systemVersion: system.version,
      user: { items: user.items },
      userVersion: user.version,
      canManageSystem: caller.isAdmin,
    };
  },
);

const putQuickPrompts = route(
  {
    operationId: "replaceQuickPrompts",
    method: "put",
    path: "/api/quick-prompts",
    summary: "Replace a list of quick prompts",
    description: "Only an administrator may replace the `system` list, which everyone sees.",
    access: "manage",
    query: z.object({ kind: PromptKind }),
    body: QuickPromptUpdate,
    errors: ["AdministratorRequired", "QuickPromptConflict"],
  },
  async ({ database, caller, query: { kind }, body }) => {
    if (kind === "system" && !caller.isAdmin) {
      throw new AgwException(
        "AdministratorRequired",
        "Only an administrator may change this list.",
      );
    }

    await replaceList(database, caller.userId, kind, body);
  },
);

export const promptRoutes: Route[] = [listQuickPrompts, getQuickPromptLists, putQuickPrompts];
