import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { useFieldArray, useFormContext } from "react-hook-form";
import { Button, IconButton } from "../ui/button.tsx";
import { FieldGroup } from "../ui/check.tsx";
import type { Choice } from "../ui/select.tsx";

export interface Pair<Value extends string = string> {
  name: string;
  value: Value;
}

export function pairsOf<Value extends string>(
  map: Record<string, Value> | null | undefined,
): Pair<Value>[] {
  return Object.entries(map ?? {}).map(([name, value]) => ({ name, value }));
}

export function mapOf<Value extends string>(pairs: Pair<Value>[]): Record<string, Value> {
  return Object.fromEntries(
    pairs.filter(({ name }) => name.trim()).map(({ name, value }) => [name.trim(), value]),
  );
}

interface Props {
  name: string;
  label: string;
  /** What one pair is, such as "header". */
  noun: string;
  hint?: string;
  /** The values to choose from. Without them a value is a secret, and is typed. */
  choices?: Choice[];
}

/** Names with values. Its value is a list of `Pair`. */
export function PairsField({ name, label, noun, hint, choices }: Props): ReactNode {
  const { register, getFieldState, formState } = useFormContext<Record<string, Pair[]>>();
  const { fields, append, remove } = useFieldArray({ name, rules: { validate: checkNames } });
  const { error } = getFieldState(name, formState);

  return (
    <FieldGroup label={label} hint={hint} error={error?.root?.message ?? error?.message}>
      {fields.map(({ id }, index) => {
        const subject = `${noun} ${index + 1}`;
        const value = {
          className: "input",
          "aria-label": `Value of ${subject}`,
          ...register(`${name}.${index}.value`),
        };

        return (
          <div key={id} className="input-row">
            <input
              className="input"
              placeholder="Name"
              aria-label={`Name of ${subject}`}
              {...register(`${name}.${index}.name`)}
            />
            {choices ? (
              <select {...value}>
                {choices.map(({ value, label }) => (
                  <option key={value} value={value}>
                    {label}
                  </option>
                ))}
              </select>
            ) : (
              <input {...value} placeholder="Value" autoComplete="off" spellCheck={false} />
            )}
            <IconButton icon={X} label={`Remove ${subject}`} onClick={() => remove(index)} />
          </div>
        );
      })}
      <Button icon={Plus} onClick={() => append({ name: "", value: choices?.[0]?.value ?? "" })}>
        Add {noun}
      </Button>
    </FieldGroup>
  );
}

function checkNames(rows: unknown[]): string | undefined {
  const filled = (rows as Pair[]).filter(({ name, value }) => name.trim() || value);
  const names = filled.map(({ name }) => name.trim());

  return names.includes("") ? "Each value needs a name." : checkUnique(names);
}

export function checkUnique(names: string[]): string | undefined {
  const repeated = names.find((name, index) => names.indexOf(name) !== index);

  return repeated && `${repeated} is there twice.`;
}
