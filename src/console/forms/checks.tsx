import type { ReactNode } from "react";
import { useController } from "react-hook-form";
import { Check, type Labelled, toggled } from "../ui/check.tsx";
import type { Choice } from "../ui/select.tsx";

export function CheckField({ name, ...labelled }: Labelled & { name: string }): ReactNode {
  const { value, ...control } = useController({ name }).field;

  return <Check {...labelled} {...control} checked={value} />;
}

/** Beyond these only the chosen are drawn, so a long list needs a search above it. */
const maxDrawn = 100;

/** Its value is the list of the chosen values. */
export function CheckList({ name, choices }: { name: string; choices: Choice[] }): ReactNode {
  const { field } = useController<Record<string, string[]>>({ name });
  if (choices.length === 0) return null;

  const drawn = choices.filter(
    ({ value }, place) => place < maxDrawn || field.value.includes(value),
  );

  return (
    <div className="check-list">
      {drawn.map(({ value, label, description }) => (
        <Check
          key={value}
          label={label}
          hint={description}
          checked={field.value.includes(value)}
          onChange={() => field.onChange(toggled(field.value, value))}
        />
      ))}
      {drawn.length < choices.length && <p className="hint">Search to find the others.</p>}
    </div>
  );
}
