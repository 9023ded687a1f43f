import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { Ban, KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { client } from "../api/client.ts";
import { queries } from "../api/queries.ts";
import { budgetAction } from "../budgets/budget-dialog.tsx";
import { AddButton, removeAction } from "../forms/form-dialog.tsx";
import { ListTable } from "../tables/list-table.tsx";
import { type Column, Named } from "../tables/table.tsx";
import type { Actions } from "../ui/action-menu.tsx";
import { Badge } from "../ui/badge.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { KeyDialog, scopes } from "./key-dialog.tsx";

type Key = Schemas["ApiKey"];

const columns: Column<Key>[] = [
  {
    header: "Name",
    cell: ({ name, prefix, expiresAt }) => (
      <Named note={<code>{prefix}…</code>}>
        {name}
        {expiresAt && Date.parse(expiresAt) < Date.now() && <Badge tone="bad">Expired</Badge>}
      </Named>
    ),
  },
  { header: "May", cell: ({ scope }) => scopes[scope] },
  { header: "Created", cell: ({ createdAt }) => <Time value={createdAt} /> },
  { header: "Last used", cell: ({ lastUsedAt }) => <Time value={lastUsedAt} /> },
  { header: "Expires", cell: ({ expiresAt }) => <Time value={expiresAt} /> },
];

export function KeysPage(): ReactNode {
  const keys = useQuery(queries.keys);

  return (
    <Page
      title="API keys"
      description="A program with one of these acts as you."
      actions={<AddButton dialog={<KeyDialog />}>New key</AddButton>}
    >
      <ListTable
        label="API keys"
        query={keys}
        textOf={({ name }) => name}
        keyOf={({ id }) => id}
        columns={columns}
        menu={{ nameOf: ({ name }) => name, actionsOf }}
        empty={
          <Empty icon={KeyRound} title="No keys yet">
            Create one to call your agents from code.
          </Empty>
        }
      />
    </Page>
  );
}

function actionsOf({ id, name }: Key): Actions {
  return [
    budgetAction({ scope: "key", id }),
    removeAction({
      verb: "Revoke",
      icon: Ban,
      subject: name,
      consequence: "Whatever uses this key is refused from its next request.",
      remove: () => client.delete("/api/auth/tokens/{id}", { path: { id } }),
    }),
  ];
}
