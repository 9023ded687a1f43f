import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { Cloud } from "lucide-react";
import type { ReactNode } from "react";
import { client } from "../api/client.ts";
import { queries } from "../api/queries.ts";
import { AddButton, editAction, removeAction } from "../forms/form-dialog.tsx";
import { ListTable } from "../tables/list-table.tsx";
import { type Column, Named, RowButton } from "../tables/table.tsx";
import type { Actions } from "../ui/action-menu.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, joined } from "../ui/states.tsx";
import { providerTypes } from "./presets.ts";
import { ProviderDialog } from "./provider-dialog.tsx";

interface Row {
  provider: Schemas["Provider"];
  modelNames: string[];
}

const columns: Column<Row>[] = [
  {
    header: "Name",
    cell: (row) => (
      <Named note={row.provider.endpoint}>
        <RowButton dialog={<ProviderDialog {...row} />}>{row.provider.name}</RowButton>
      </Named>
    ),
  },
  { header: "API", cell: ({ provider }) => providerTypes[provider.providerType] },
  {
    header: "Key",
    cell: ({ provider }) => (
      <code className="muted">
        {provider.authConfigs.find(({ enable }) => enable)?.apiKey?.split("#")[0] ?? "none"}
      </code>
    ),
  },
  { header: "Models", isNumber: true, cell: ({ modelNames }) => modelNames.length },
];

export function ProvidersPage(): ReactNode {
  const rows = joined(useQuery(queries.providers), useQuery(queries.links), rowsOf);

  return (
    <Page
      title="Providers"
      description="The services that run your models."
      actions={<AddButton dialog={<ProviderDialog />}>Add provider</AddButton>}
    >
      <ListTable
        label="providers"
        query={rows}
        textOf={({ provider }) => provider.name}
        keyOf={({ provider }) => provider.id}
        columns={columns}
        menu={{ nameOf: ({ provider }) => provider.name, actionsOf }}
        empty={
          <Empty icon={Cloud} title="No providers yet">
            Add OpenAI, Anthropic, Ollama or any service that speaks one of their APIs.
          </Empty>
        }
      />
    </Page>
  );
}

function rowsOf(providers: Schemas["Provider"][], links: Schemas["ModelProvider"][]): Row[] {
  const linksByProvider = Map.groupBy(links, ({ providerId }) => providerId);

  return providers.map((provider) => ({
    provider,
    modelNames: linksByProvider.get(provider.id)?.map(({ modelName }) => modelName) ?? [],
  }));
}

function actionsOf(row: Row): Actions {
  const { id, name } = row.provider;

  return [
    editAction(<ProviderDialog {...row} />),
    removeAction({
      subject: name,
      consequence: "Its keys and its links to models are deleted too.",
      remove: () => client.delete("/api/providers/{id}", { path: { id } }),
    }),
  ];
}
