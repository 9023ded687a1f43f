// The inputs of a form. Each finds its value and its error in the enclosing `Form`, by `name`.

import { type ComponentProps, type ReactNode, useId } from "react";
import { type ControllerRenderProps, useController } from "react-hook-form";
import { type Choice, Select } from "../ui/select.tsx";

export interface FieldProps {
  name: string;
  label: string;
  hint?: ReactNode;
  isRequired?: boolean;
  /** Gives what is wrong with the value, if anything is. */
  check?(value: string): string | undefined;
}

type Control = ControllerRenderProps & { id: string };
type Attributes<Tag extends "input" | "textarea"> = Omit<ComponentProps<Tag>, keyof FieldProps>;

function Field({
  name,
  label,
  hint,
  isRequired,
  check,
  children,
}: FieldProps & { children(control: Control): ReactNode }): ReactNode {
  const id = useId();
  const {
    field,
    fieldState: { error },
  } = useController({
    name,
    rules: {
      required: isRequired ? "This is required." : false,
      validate: (value) => check?.(value),
    },
  });
  const note = error?.message ?? hint;

  const states = {
    "aria-invalid": Boolean(error),
    "aria-required": isRequired,
    "aria-describedby": note ? `${id}-note` : undefined,
  };

  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ ...field, ...states, id })}
      {note && (
        <p id={`${id}-note`} className={error ? "field-error" : "hint"}>
          {note}
        </p>
      )}
    </div>
  );
}

export function TextField({
  name,
  label,
  hint,
  isRequired,
  check,
  ...attributes
}: FieldProps & Attributes<"input">): ReactNode {
  return (
    <Field name={name} label={label} hint={hint} isRequired={isRequired} check={check}>
      {(control) => <input className="input" autoComplete="off" {...attributes} {...control} />}
    </Field>
  );
}

export function TextAreaField({
  name,
  label,
  hint,
  isRequired,
  check,
  ...attributes
}: FieldProps & Attributes<"textarea">): ReactNode {
  return (
    <Field name={name} label={label} hint={hint} isRequired={isRequired} check={check}>
      {(control) => <textarea className="input" rows={5} {...attributes} {...control} />}
    </Field>
  );
}

export function SelectField({
  choices,
  onChoose,
  ...field
}: FieldProps & { choices: Choice[]; onChoose?(value: string): void }): ReactNode {
  return (
    <Field {...field}>
      {({ onChange, ...control }) => (
        <Select
          {...control}
          choices={choices}
          onChoose={(value) => {
            onChange(value);
            onChoose?.(value);
          }}
        />
      )}
    </Field>
  );
}

/** Its value is a `File`, or undefined. */
export function FileField({ accept, ...field }: FieldProps & { accept: string }): ReactNode {
  return (
    <Field {...field}>
      {({ value: _, onChange, ...control }) => (
        <input
          className="input"
          type="file"
          accept={accept}
          {...control}
          onChange={({ target }) => onChange(target.files?.[0])}
        />
      )}
    </Field>
  );
}
