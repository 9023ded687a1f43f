import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { queries } from "../api/queries.ts";
import { SelectField } from "../forms/fields.tsx";
import { FormSection } from "../forms/form.tsx";
import { linkChoices } from "../models/link-choices.ts";
import { ResultSection } from "./schema/schema-editor.tsx";

/** The settings of an agent that is a program of its own, such as Claude Code. */
export function CodingSections({ kind }: { kind: number }): ReactNode {
  const about = useQuery(queries.externalKinds).data?.find((option) => option.kind === kind);
  const { data: links = [] } = useQuery(queries.links);
  const suitable = links.filter(({ providerType }) =>
    about?.supportedProviderTypes.includes(providerType),
  );

  return (
    <>
      <FormSection
        title="Program"
        hint="It runs on your machine, through agw runner. Its command and variables are set there."
      >
        <SelectField
          name="modelProviderId"
          label="Model"
          choices={linkChoices(suitable, "The program's own login")}
        />
      </FormSection>
      {about?.takesResponseSchema && <ResultSection />}
    </>
  );
}
