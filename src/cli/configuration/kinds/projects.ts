import { ifUnchanged } from "../../../client/index.ts";
import type { ProjectEntry } from "../format.ts";
import {
  checkEquipment,
  equipmentBody,
  equipmentFieldNames,
  equipmentOf,
  noEquipment,
} from "./equipment.ts";
import { failingAsPart, type Kind } from "./kind.ts";

export const projects: Kind<ProjectEntry> = {
  section: "projects",
  noun: "project",
  deletionNote: "with all its conversations",
  variablePrefix: "PROJECT",
  secretFields: ["environmentVariables"],
  fieldNames: equipmentFieldNames,

  defaults: () => ({
    description: "",
    retentionDays: null,
    workspace: "",
    additionalDirectories: [],
    extraSetting: "",
    ...noEquipment,
  }),

  stored: (inventory) =>
    inventory.projects.all.map((project) => ({
      record: project,
      name: project.name,
      isBuiltIn: project.type === 1,
      entry: {
        description: project.description ?? "",
        retentionDays: project.retentionDays,
        workspace: project.workspace ?? "",
        additionalDirectories: (project.additionalDirectories ?? []).map(({ path }) => path),
        extraSetting: project.extraSetting ?? "",
        ...equipmentOf(
          inventory,
          project,
          project.projectMcpToolServers,
          project.projectSkillRelations,
        ),
      },
    })),

  check: checkEquipment,

  async save({ client, inventory, name, entry, stored }): Promise<void> {
    const { description, retentionDays, workspace, extraSetting } = entry;
    const directories = inventory.projects.named(name)[0]?.additionalDirectories ?? [];

    const body = {
      name,
      description,
      retentionDays,
      workspace,
      extraSetting,
      ...equipmentBody(inventory, entry),
      additionalDirectories: entry.additionalDirectories.map(
        (path) => directories.find((directory) => directory.path === path) ?? { path },
      ),
    };

    if (stored) {
      await client.put("/api/projects/{id}", { ...ifUnchanged(stored.record), body });
      return;
    }

    // A new project's name is respelled as a folder's, but a changed one is taken as it is.
    const created = await client.post("/api/projects", { body });
    if (created.name === name) return;

    await client
      .put("/api/projects/{id}", { ...ifUnchanged(created), body })
      .catch(failingAsPart());
  },

  remove: (client, id) => client.delete("/api/projects/{id}", { path: { id } }),
};
