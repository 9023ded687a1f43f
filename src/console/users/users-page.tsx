import type { Schemas } from "agw-edge/client";
import { UserCheck, UserX } from "lucide-react";
import type { ReactNode } from "react";
import { client } from "../api/client.ts";
import { useSession } from "../api/session.ts";
import { useAction } from "../api/use-action.ts";
import { budgetAction } from "../budgets/budget-dialog.tsx";
import { removeAction } from "../forms/form-dialog.tsx";
import { PagedTable } from "../tables/paged-table.tsx";
import { type Column, Named } from "../tables/table.tsx";
import type { Actions } from "../ui/action-menu.tsx";
import { Badge } from "../ui/badge.tsx";
import { Page } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";

type User = Schemas["User"];

const columns: Column<User>[] = [
  {
    header: "Name",
    cell: ({ displayName, email, subject, isAdmin, isDisabled }) => (
      <Named note={email ?? subject}>
        {displayName}
        {isAdmin && <Badge tone="accent">Administrator</Badge>}
        {isDisabled && <Badge tone="bad">Disabled</Badge>}
      </Named>
    ),
  },
  {
    header: "Signs in with",
    cell: ({ loginProvider, application }) => application ?? loginProvider ?? "Password",
  },
  { header: "Joined", cell: ({ createTime }) => <Time value={createTime} /> },
  { header: "Last sign-in", cell: ({ lastLoginTime }) => <Time value={lastLoginTime} /> },
];

export function UsersPage(): ReactNode {
  const act = useAction();
  const { userId } = useSession();

  function actionsOf({ id, displayName, isDisabled }: User): Actions {
    const toggle = (): Promise<User> =>
      client.put("/api/users", { body: { id, isDisabled: !isDisabled } });

    return [
      budgetAction({ scope: "user", id }),
      isDisabled && { label: "Enable", icon: UserCheck, run: () => act(toggle) },
      !isDisabled &&
        id !== userId &&
        removeAction({
          verb: "Disable",
          icon: UserX,
          subject: displayName,
          consequence: "Their logins, keys and running turns end. Their data stays.",
          remove: toggle,
        }),
    ];
  }

  return (
    <Page
      title="Users"
      description="People get an account when they first sign in with a provider that allows them."
    >
      <PagedTable
        label="users"
        load={(query) => client.get("/api/users", { query })}
        keyOf={({ id }) => id}
        columns={columns}
        menu={{ nameOf: ({ displayName }) => displayName, actionsOf }}
      />
    </Page>
  );
}
