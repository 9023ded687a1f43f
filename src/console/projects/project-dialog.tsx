import { ifUnchanged, type Schemas } from "agw-edge/client";
import type { ReactNode } from "react";
import { EquipmentFields, equipmentOf, toolsOf } from "../agents/equipment.tsx";
import { client } from "../api/client.ts";
import { TextField } from "../forms/fields.tsx";
import { FormDialog } from "../forms/form-dialog.tsx";
import { NumberField, numberOf, textOfNumber } from "../forms/number-field.tsx";
import { projectLabel } from "./names.ts";

export function ProjectDialog({ project }: { project?: Schemas["Project"] }): ReactNode {
  const initial = {
    ...equipmentOf(project?.tools, project?.projectMcpToolServers, project?.projectSkillRelations),
    name: project?.name ?? "",
    description: project?.description ?? "",
    workspace: project?.workspace ?? "",
    retentionDays: textOfNumber(project?.retentionDays),
  };

  function save(values: typeof initial): Promise<unknown> {
    const body = {
      ...values,
      extraSetting: project?.extraSetting,
      tools: toolsOf(values.tools, project?.tools),
      retentionDays: numberOf(values.retentionDays),
    };

    return project
      ? client.put("/api/projects/{id}", { ...ifUnchanged(project), body })
      : client.post("/api/projects", { body });
  }

  return (
    <FormDialog
      title={project ? `Edit ${projectLabel(project)}` : "New project"}
      isWide
      initial={initial}
      save={save}
    >
      <div className="columns">
        <TextField name="name" label="Name" readOnly={project?.type === 1} isRequired />
        <NumberField
          name="retentionDays"
          label="Days to keep a conversation"
          placeholder="For ever"
          hint="It is erased this long after its last turn."
        />
      </div>
      <TextField name="description" label="Description" />
      <EquipmentFields />
      <TextField
        name="workspace"
        label="Workspace"
        hint="If you have several runners, the name or folder of the one to use."
      />
    </FormDialog>
  );
}
