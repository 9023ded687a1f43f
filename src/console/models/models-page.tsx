import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { Boxes, Unlink } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { client } from "../api/client.ts";
import { queries } from "../api/queries.ts";
import { editAction, removeAction } from "../forms/form-dialog.tsx";
import { ListTable } from "../tables/list-table.tsx";
import { type Column, Named, RowButton } from "../tables/table.tsx";
import type { Actions } from "../ui/action-menu.tsx";
import { formatCost, formatCount } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { Empty, joined } from "../ui/states.tsx";
import { ModelDialog, type ModelRow } from "./model-dialog.tsx";

const columns: Column<ModelRow>[] = [
  {
    header: "Model",
    cell: (row) => (
      <Named note={row.model.description}>
        <RowButton dialog={<ModelDialog {...row} />}>{row.model.name}</RowButton>
      </Named>
    ),
  },
  {
    header: "Provider",
    cell: ({ link }) => link?.providerName ?? <span className="muted">None</span>,
  },
  {
    header: "Context",
    isNumber: true,
    cell: ({ model }) => formatCount(model.maxContextWindowTokens),
  },
  {
    header: "Longest reply",
    isNumber: true,
    cell: ({ model }) => formatCount(model.maxOutputTokens),
  },
  { header: "Input price", isNumber: true, cell: ({ link }) => priceOf(link?.inputPrice) },
  { header: "Output price", isNumber: true, cell: ({ link }) => priceOf(link?.outputPrice) },
];

export function ModelsPage(): ReactNode {
  const rows = joined(useQuery(queries.models), useQuery(queries.links), rowsOf);

  return (
    <Page
      title="Models"
      description="Limits, and prices per million tokens. Usage and budgets count with these prices."
      actions={
        <Link className="button" to="/providers">
          Add models at a provider
        </Link>
      }
    >
      <ListTable
        label="models"
        query={rows}
        textOf={({ model, link }) => `${model.name} ${link?.providerName ?? ""}`}
        columns={columns}
        keyOf={({ model, link }) => link?.id ?? model.id}
        menu={{ nameOf: ({ model }) => model.name, actionsOf }}
        empty={
          <Empty icon={Boxes} title="No models yet">
            They are found when you add a provider.
          </Empty>
        }
      />
    </Page>
  );
}

/** A model has a row for each provider that runs it. */
function rowsOf(models: Schemas["Model"][], links: Schemas["ModelProvider"][]): ModelRow[] {
  const linksByModel = Map.groupBy(links, ({ modelId }) => modelId);

  return models.flatMap(
    (model): ModelRow[] =>
      linksByModel.get(model.id)?.map((link) => ({ model, link })) ?? [{ model }],
  );
}

function priceOf(price: number | undefined): ReactNode {
  return price ? formatCost(price) : <span className="muted">Not set</span>;
}

function actionsOf({ model, link }: ModelRow): Actions {
  return [
    editAction(<ModelDialog model={model} link={link} />),
    link !== undefined &&
      removeAction({
        verb: "Unlink",
        icon: Unlink,
        subject: `${model.name} from ${link.providerName}`,
        consequence: "Its prices at this provider are lost. The model and its limits stay.",
        remove: () => client.delete("/api/model-providers/{id}", { path: { id: link.id } }),
      }),
    removeAction({
      subject: model.name,
      consequence: "It is taken from all providers.",
      remove: () => client.delete("/api/models/{id}", { path: { id: model.id } }),
    }),
  ];
}
