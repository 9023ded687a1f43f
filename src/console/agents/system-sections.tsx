import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { Link } from "react-router";
import { queries } from "../api/queries.ts";
import { CheckField } from "../forms/checks.tsx";
import { SelectField, TextAreaField } from "../forms/fields.tsx";
import { FormSection } from "../forms/form.tsx";
import { JsonField } from "../forms/json-field.tsx";
import { NumberField } from "../forms/number-field.tsx";
import { PairsField } from "../forms/pairs-field.tsx";
import { linkChoices } from "../models/link-choices.ts";
import { choicesOf } from "../ui/select.tsx";
import type { AgentValues } from "./agent-values.ts";
import { EquipmentFields } from "./equipment.tsx";
import { ResultSection } from "./schema/schema-editor.tsx";

const efforts = choicesOf({
  "": "The model's default",
  none: "None",
  minimal: "Minimal",
  low: "Low",
  medium: "Medium",
  high: "High",
  xhigh: "Very high",
  max: "Highest",
});

const policies = choicesOf({ ask: "Always ask", allow: "Allow without asking", off: "Turn off" });

/** The settings of an agent that the gateway runs itself. */
export function SystemSections(): ReactNode {
  const { data: links } = useQuery(queries.links);
  const hasSummary = useWatch<AgentValues>({ name: "enableSummary" });

  return (
    <>
      <FormSection
        title="Model"
        hint="What it runs on, and what it is told before every conversation."
      >
        <SelectField
          name="modelProviderId"
          label="Model"
          choices={linkChoices(links ?? [], "Choose a model")}
          hint={links?.length === 0 && <Link to="/providers">Add a provider first.</Link>}
          isRequired
        />
        <TextAreaField
          name="systemPrompt"
          label="Instructions"
          placeholder="You are a helpful assistant."
        />
      </FormSection>

      <FormSection title="Tools" hint="What it can do besides writing. A project may add more.">
        <EquipmentFields />
        <PairsField
          name="toolPolicies"
          label="Policies"
          noun="policy"
          choices={policies}
          hint="By the name of a tool, or of an MCP server for all its tools."
        />
      </FormSection>

      <ResultSection>
        <CheckField name="enableSummary" label="End each turn with a summary" />
        {hasSummary && (
          <SelectField
            name="summaryModelProviderId"
            label="Model for summaries"
            choices={linkChoices(links ?? [], "The agent's own")}
          />
        )}
      </ResultSection>

      <FormSection title="Tuning" hint="Leave these blank for the defaults.">
        <div className="columns">
          <NumberField name="temperature" label="Temperature" placeholder="0 to 2" />
          <SelectField name="reasoningEffort" label="Reasoning effort" choices={efforts} />
          <NumberField name="maxSteps" label="Steps a turn, at most" placeholder="100" />
        </div>
        <JsonField
          name="modelOptions"
          label="Other request options"
          placeholder='{ "top_p": 0.9 }'
          hint="They go into each request to the provider as they are."
        />
      </FormSection>
    </>
  );
}
