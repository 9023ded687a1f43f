import { useMutation } from "@tanstack/react-query";
import { ifUnchanged, type Schemas } from "agw-edge/client";
import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { useFormContext } from "react-hook-form";
import { client } from "../api/client.ts";
import { TextField } from "../forms/fields.tsx";
import { FormDialog } from "../forms/form-dialog.tsx";
import { PairsField } from "../forms/pairs-field.tsx";
import { Button } from "../ui/button.tsx";
import { ErrorNotice } from "../ui/states.tsx";
import { ConnectionFields, PresetButtons } from "./connection-fields.tsx";
import { ModelPicker } from "./model-picker.tsx";
import { bodyOf, discoverModels, type ProviderValues, valuesOf } from "./provider-values.ts";

interface Props {
  provider?: Schemas["Provider"];
  modelNames?: string[];
}

export function ProviderDialog({ provider, modelNames }: Props): ReactNode {
  function save(values: ProviderValues): Promise<unknown> {
    const body = bodyOf(values);

    return provider
      ? client.put("/api/providers/{id}", { ...ifUnchanged(provider), body })
      : client.post("/api/providers", { body });
  }

  return (
    <FormDialog
      title={provider ? `Edit ${provider.name}` : "Add provider"}
      isWide
      initial={valuesOf(provider, modelNames)}
      save={save}
    >
      {!provider && <PresetButtons />}
      <ConnectionFields offersSpareKeys={provider !== undefined} />
      <Models providerId={provider?.id} />
      <PairsField
        name="headers"
        label="Headers"
        noun="header"
        hint="Sent with every request, and kept secret."
      />
      <TextField name="description" label="Description" />
    </FormDialog>
  );
}

function Models({ providerId }: { providerId?: string }): ReactNode {
  const { getValues, setValue, trigger } = useFormContext<ProviderValues>();
  const discovering = useMutation({
    mutationFn: () => discoverModels(getValues(), providerId),
    onSuccess: (discovery) => setValue("discovery", discovery),
  });

  return (
    <>
      <ModelPicker
        action={
          <Button
            icon={RefreshCw}
            isBusy={discovering.isPending}
            onClick={async () => (await trigger("endpoint")) && discovering.mutate()}
          >
            Find models
          </Button>
        }
      />
      {discovering.error && <ErrorNotice error={discovering.error} />}
    </>
  );
}
