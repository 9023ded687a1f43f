import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useController, useWatch } from "react-hook-form";
import { CheckList } from "../forms/checks.tsx";
import { Button } from "../ui/button.tsx";
import { FieldGroup } from "../ui/check.tsx";
import { formatCompact } from "../ui/format.ts";
import { matches } from "../ui/search-box.tsx";
import type { ProviderValues } from "./provider-values.ts";

interface Props {
  isRequired?: boolean;
  /** Beside the filter. */
  action?: ReactNode;
}

/** The provider's models to choose from. One that it does not list is added by its name. */
export function ModelPicker({ isRequired, action }: Props): ReactNode {
  const discovery = useWatch<ProviderValues, "discovery">({ name: "discovery" });
  const { field, fieldState } = useController<ProviderValues, "modelNames">({
    name: "modelNames",
    rules: { validate: (names) => !isRequired || names.length > 0 || "Choose at least one model." },
  });

  const [ownNames, setOwnNames] = useState(field.value);
  const [typed, setTyped] = useState("");

  const wanted = typed.trim();
  const names = [...new Set([...ownNames, ...(discovery?.modelNames ?? []), ...field.value])];
  const shown = names.filter((name) => matches(name, wanted));

  function add(): void {
    setOwnNames([wanted, ...ownNames]);
    field.onChange([...new Set([...field.value, wanted])]);
    setTyped("");
  }

  function describe(name: string): string | undefined {
    const limits = discovery?.modelLimits[name];

    return limits && `${formatCompact(limits.maxContextWindowTokens)} tokens of context`;
  }

  return (
    <FieldGroup
      label="Models"
      hint={`${field.value.length} of ${names.length} chosen`}
      error={fieldState.error?.message}
    >
      <div className="input-row">
        <input
          className="input"
          aria-label="Filter the models, or name one"
          placeholder="Filter, or name a model"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;

            event.preventDefault();
            if (wanted && shown.length === 0) add();
          }}
        />
        {wanted && !names.includes(wanted) && (
          <Button icon={Plus} onClick={add}>
            Add
          </Button>
        )}
        {action}
      </div>
      <CheckList
        name="modelNames"
        choices={shown.map((name) => ({ value: name, label: name, description: describe(name) }))}
      />
    </FieldGroup>
  );
}
