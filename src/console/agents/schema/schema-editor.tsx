import "./schema.css";
import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useController, useFormContext } from "react-hook-form";
import { FormSection } from "../../forms/form.tsx";
import { JsonField } from "../../forms/json-field.tsx";
import { checkUnique } from "../../forms/pairs-field.tsx";
import { Button, IconButton } from "../../ui/button.tsx";
import { Check, FieldGroup } from "../../ui/check.tsx";
import { choicesOf, Select } from "../../ui/select.tsx";
import { Notice } from "../../ui/states.tsx";
import { Tabs } from "../../ui/tabs.tsx";
import { type Property, propertiesOf, propertyTypes, schemaOf } from "./properties.ts";

type Values = { responseSchema: string };

const blank: Property = {
  name: "",
  type: "string",
  description: "",
  options: "",
  isRequired: true,
};

export function ResultSection({ children }: { children?: ReactNode }): ReactNode {
  return (
    <FormSection
      title="Result"
      hint="With a schema, every turn ends in JSON that has been checked against it."
    >
      <SchemaEditor />
      {children}
    </FormSection>
  );
}

/** Two views of one text: a list of properties for a flat schema, and JSON for any. */
function SchemaEditor(): ReactNode {
  const { getValues } = useFormContext<Values>();
  const [initial] = useState(() =>
    propertiesOf(getValues("responseSchema")) ? "Properties" : "JSON",
  );

  return (
    <Tabs
      label="Response schema"
      look="pills"
      initial={initial}
      panels={{
        Properties: <PropertyList />,
        JSON: (
          <JsonField
            name="responseSchema"
            label="Response schema"
            placeholder='{ "type": "object" }'
          />
        ),
      }}
    />
  );
}

function PropertyList(): ReactNode {
  const [rows, setRows] = useState(
    propertiesOf(useFormContext<Values>().getValues("responseSchema")),
  );

  const problem = checkUnique(rows?.map(({ name }) => name.trim()).filter(Boolean) ?? []);
  const { field, fieldState } = useController<Values>({
    name: "responseSchema",
    rules: { validate: () => problem },
  });

  if (!rows) {
    return (
      <Notice tone="accent">This schema says more than a list can show. Edit it as JSON.</Notice>
    );
  }

  function change(next: Property[]): void {
    setRows(next);
    field.onChange(schemaOf(next));
  }

  return (
    <FieldGroup
      label="Response schema"
      hint={rows.length === 0 && "Without one, the agent answers in Markdown."}
      error={problem ?? fieldState.error?.message}
    >
      {rows.map((row, index) => (
        <PropertyRow
          // biome-ignore lint/suspicious/noArrayIndexKey: a name changes while it is typed.
          key={index}
          property={row}
          subject={`property ${index + 1}`}
          onChange={(changed) => change(rows.with(index, { ...row, ...changed }))}
          onRemove={() => change(rows.toSpliced(index, 1))}
        />
      ))}
      <Button icon={Plus} onClick={() => setRows([...rows, blank])}>
        Add property
      </Button>
    </FieldGroup>
  );
}

interface RowProps {
  property: Property;
  subject: string;
  onChange(changed: Partial<Property>): void;
  onRemove(): void;
}

function PropertyRow({ property, subject, onChange, onRemove }: RowProps): ReactNode {
  const input = (
    name: "name" | "description" | "options",
    label: string,
    placeholder = label,
  ): ReactNode => (
    <input
      className={`input property-${name}`}
      aria-label={`${label} of ${subject}`}
      placeholder={placeholder}
      value={property[name]}
      onChange={({ target }) => onChange({ [name]: target.value })}
    />
  );

  return (
    <div className="property">
      {input("name", "Name")}
      <Select
        aria-label={`Type of ${subject}`}
        value={property.type}
        choices={choicesOf(propertyTypes)}
        onChoose={(type) => onChange({ type })}
      />
      <Check
        label="Required"
        checked={property.isRequired}
        onChange={({ target }) => onChange({ isRequired: target.checked })}
      />
      <IconButton icon={X} label={`Remove ${subject}`} onClick={onRemove} />
      {property.type === "enum" && input("options", "Options", "low, medium, high")}
      {input("description", "Description", "What the model should put here")}
    </div>
  );
}
