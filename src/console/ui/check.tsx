import type { ComponentProps, ReactNode } from "react";

export interface Labelled {
  label: string;
  hint?: ReactNode;
}

/** A checkbox, or with `type` a radio button. */
export function Check({ label, hint, ...input }: Labelled & ComponentProps<"input">): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...input} />
      <span>
        {label}
        {hint && <span className="hint">{hint}</span>}
      </span>
    </label>
  );
}

/** Several controls under one label, with the error of the field that they make up. */
export function FieldGroup({
  label,
  hint,
  error,
  children,
}: Labelled & { error?: string; children: ReactNode }): ReactNode {
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      {children}
      {error ? (
        <p className="field-error" role="alert">
          {error}
        </p>
      ) : (
        hint && <p className="hint">{hint}</p>
      )}
    </fieldset>
  );
}

export function toggled<Item>(list: Item[], item: Item): Item[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}
