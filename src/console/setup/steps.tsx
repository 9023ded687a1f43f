import type { Schemas } from "agw-edge/client";
import type { ReactNode } from "react";
import { useFormContext } from "react-hook-form";
import { useNavigate } from "react-router";
import { freeAgentName } from "../agents/names.ts";
import { client } from "../api/client.ts";
import { SelectField, TextAreaField, TextField } from "../forms/fields.tsx";
import { Form } from "../forms/form.tsx";
import { linkChoices } from "../models/link-choices.ts";
import { ConnectionFields, PresetButtons } from "../providers/connection-fields.tsx";
import { ModelPicker } from "../providers/model-picker.tsx";
import { bodyOf, discoverModels, type ProviderValues } from "../providers/provider-values.ts";
import { Button } from "../ui/button.tsx";

interface StepProps<Result> {
  initial: ProviderValues;
  onDone(result: Result): void;
}

export function ProviderStep({
  initial,
  onDone,
  skipButton,
}: StepProps<ProviderValues> & { skipButton: ReactNode }): ReactNode {
  return (
    <Form
      initial={initial}
      save={async (values) => ({ ...values, discovery: await discoverModels(values) })}
      onSaved={onDone}
      submitLabel="Find models"
      actions={
        <>
          {skipButton}
          <ByHandButton onDone={onDone} />
        </>
      }
    >
      <PresetButtons />
      <ConnectionFields />
    </Form>
  );
}

/** Not every provider lists its models. */
function ByHandButton({ onDone }: { onDone(values: ProviderValues): void }): ReactNode {
  const { handleSubmit } = useFormContext<ProviderValues>();

  return (
    <Button look="quiet" onClick={handleSubmit((values) => onDone({ ...values, discovery: null }))}>
      Name a model myself
    </Button>
  );
}

export function ModelsStep({
  initial,
  onDone,
  onBack,
}: StepProps<Schemas["Provider"]> & { onBack(): void }): ReactNode {
  return (
    <Form
      initial={initial}
      save={(values) => client.post("/api/providers", { body: bodyOf(values) })}
      onSaved={onDone}
      submitLabel="Save provider"
      actions={<Button onClick={onBack}>Back</Button>}
    >
      <ModelPicker isRequired />
    </Form>
  );
}

export function AgentStep({ links }: { links: Schemas["ModelProvider"][] }): ReactNode {
  const navigate = useNavigate();

  return (
    <Form
      initial={{
        displayName: "Assistant",
        modelProviderId: links[0]?.id,
        systemPrompt: "You are a helpful assistant.",
      }}
      save={async (values) =>
        client.post("/api/agents", {
          body: { ...values, name: await freeAgentName(values.displayName), description: "" },
        })
      }
      onSaved={({ id }) => navigate(`/chat?agent=${id}`)}
      submitLabel="Start chatting"
    >
      <div className="columns">
        <TextField name="displayName" label="Agent's name" isRequired />
        <SelectField name="modelProviderId" label="Model" choices={linkChoices(links)} />
      </div>
      <TextAreaField
        name="systemPrompt"
        label="Instructions"
        hint="You can give it tools and skills later."
      />
    </Form>
  );
}
