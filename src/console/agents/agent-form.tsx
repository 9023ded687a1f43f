import { useQuery } from "@tanstack/react-query";
import { ifUnchanged, type Schemas } from "agw-edge/client";
import { type ReactNode, useState } from "react";
import { useFormContext, useWatch } from "react-hook-form";
import { client } from "../api/client.ts";
import { queries } from "../api/queries.ts";
import { useSession } from "../api/session.ts";
import { CheckField } from "../forms/checks.tsx";
import { SelectField, TextField } from "../forms/fields.tsx";
import { Form, FormSection } from "../forms/form.tsx";
import { LeaveGuard } from "../forms/leave-guard.tsx";
import { type AgentValues, kinds, settingsOf, valuesOf } from "./agent-values.ts";
import { CodingSections } from "./coding-sections.tsx";
import { addressNameOf, freeAgentName } from "./names.ts";
import { RemoteSections } from "./remote-sections.tsx";
import { SystemSections } from "./system-sections.tsx";

type Agent = Schemas["Agent"];

export function AgentForm({
  agent,
  onSaved,
}: {
  agent?: Agent;
  onSaved(agent: Agent): void;
}): ReactNode {
  // `agent` may be read again while the form is open, but the form keeps the values it began with.
  const [loaded] = useState(agent);

  async function save(values: AgentValues): Promise<Agent> {
    const settings = settingsOf(values, agent);
    if (loaded) return client.put("/api/agents/{id}", { ...ifUnchanged(loaded), body: settings });

    const { name, displayName, description, externalAgentKind } = values;

    return client.post("/api/agents", {
      body: {
        displayName,
        description,
        systemPrompt: "",
        ...settings,
        name: name.trim() || (await freeAgentName(displayName)),
        type: externalAgentKind === kinds.system ? 0 : 1,
        externalAgentKind: Number(externalAgentKind),
      },
    });
  }

  return (
    <Form
      initial={valuesOf(agent)}
      save={save}
      onSaved={onSaved}
      submitLabel={agent ? "Save" : "Create agent"}
      actions={<LeaveGuard />}
    >
      <Identity isNew={!agent} />
      <KindSections agent={agent} />
    </Form>
  );
}

function Identity({ isNew }: { isNew: boolean }): ReactNode {
  const { isAdmin } = useSession();
  const { setValue } = useFormContext<AgentValues>();
  const { data: externalKinds = [] } = useQuery(queries.externalKinds);
  const [kind, displayName] = useWatch<AgentValues, ["externalAgentKind", "displayName"]>({
    name: ["externalAgentKind", "displayName"],
  });

  // What was chosen for one kind may not suit the next, and might no longer be on the screen.
  function forgetKindSettings(): void {
    setValue("modelProviderId", "");
    setValue("responseSchema", "");
  }

  const kindChoices = [
    { value: kinds.system, label: "The gateway, with a model and tools" },
    ...externalKinds.map(({ kind, displayName }) => ({
      value: `${kind}`,
      label: `${kind}` === kinds.remote ? "Another server, over A2A" : displayName,
    })),
  ];

  return (
    <FormSection title="Identity" hint="How people and other programs find it.">
      {isNew && (
        <SelectField
          name="externalAgentKind"
          label="Run by"
          choices={kindChoices}
          onChoose={forgetKindSettings}
        />
      )}
      <div className="columns">
        <TextField name="displayName" label="Display name" isRequired={isNew} />
        <TextField
          name="name"
          label="Name in addresses"
          placeholder={addressNameOf(displayName)}
          readOnly={!isNew}
          hint="It never changes."
        />
      </div>
      <TextField
        name="description"
        label="Description"
        hint="Other agents read this to decide when to call it."
      />
      {isAdmin && kind === kinds.system && (
        <CheckField
          name="isShared"
          label="Share with every user"
          hint="They run it on your provider and tools, and do not see its settings."
        />
      )}
    </FormSection>
  );
}

function KindSections({ agent }: { agent?: Agent }): ReactNode {
  const kind = useWatch<AgentValues, "externalAgentKind">({ name: "externalAgentKind" });

  if (kind === kinds.system) return <SystemSections />;

  return kind === kinds.remote ? (
    <RemoteSections agent={agent} />
  ) : (
    <CodingSections key={kind} kind={Number(kind)} />
  );
}
