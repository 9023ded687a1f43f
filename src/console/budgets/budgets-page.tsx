import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { Wallet } from "lucide-react";
import type { ReactNode } from "react";
import { client } from "../api/client.ts";
import { queries } from "../api/queries.ts";
import { useSession } from "../api/session.ts";
import { editAction, removeAction } from "../forms/form-dialog.tsx";
import { ListTable } from "../tables/list-table.tsx";
import { type Column, Named } from "../tables/table.tsx";
import type { Actions } from "../ui/action-menu.tsx";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { formatCost, formatCount } from "../ui/format.ts";
import { Page, Section } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { UserName } from "../users/user-name.tsx";
import { BudgetDialog } from "./budget-dialog.tsx";
import { Standing } from "./standing.tsx";

type Budget = Schemas["Budget"];

const noLimit = <span className="muted">No limit</span>;

const columns: Column<Budget>[] = [
  { header: "For", cell: (budget) => <Holder {...budget} /> },
  {
    header: "Tokens a month",
    isNumber: true,
    cell: ({ monthlyTokens }) => (monthlyTokens === null ? noLimit : formatCount(monthlyTokens)),
  },
  {
    header: "Cost a month",
    isNumber: true,
    cell: ({ monthlyCost }) => (monthlyCost === null ? noLimit : formatCost(monthlyCost)),
  },
  {
    header: "Turns at once",
    isNumber: true,
    cell: ({ maxRunningTurns }) => maxRunningTurns ?? <span className="muted">Default</span>,
  },
];

export function BudgetsPage(): ReactNode {
  const { isAdmin } = useSession();
  const budgets = useQuery({ queryKey: ["budgets"], queryFn: () => client.get("/api/budgets") });

  function actionsOf({ scope, id }: Budget): Actions {
    if (!isAdmin && scope !== "key") return [];

    return [
      editAction(<BudgetDialog scope={scope} id={id} />),
      removeAction({
        verb: "Remove",
        subject: "this budget",
        consequence:
          scope === "user"
            ? "The user has the default budget again."
            : "Its limits no longer hold.",
        remove: () => client.delete("/api/budgets", { query: { scope, id } }),
      }),
    ];
  }

  return (
    <Page
      title="Budgets"
      description="A turn is refused once a budget is used up. Months begin in UTC."
      actions={
        isAdmin && (
          <Button
            look="primary"
            onClick={() => openDialog(<BudgetDialog scope="default" id={null} />)}
          >
            Set the default
          </Button>
        )
      }
    >
      <Standing />
      <Section
        title="Limits"
        description={`To give a ${isAdmin ? "user or a " : ""}key a budget, open the menu of its row.`}
      >
        <ListTable
          label="budgets"
          query={budgets}
          textOf={({ scope, id }) => `${scope} ${id}`}
          keyOf={({ scope, id }) => `${scope} ${id}`}
          columns={columns}
          menu={{ nameOf: ({ scope }) => `the ${scope} budget`, actionsOf }}
          empty={
            <Empty icon={Wallet} title="No budgets">
              Nothing limits what is spent.
            </Empty>
          }
        />
      </Section>
    </Page>
  );
}

function Holder({ scope, id }: Budget): ReactNode {
  const { data: keys } = useQuery(queries.keys);

  if (id === null) {
    return (
      <Named>
        Every user <Badge tone="accent">Default</Badge>
      </Named>
    );
  }
  if (scope === "user") {
    return (
      <Named>
        <span>
          <UserName id={id} />
        </span>{" "}
        <Badge>User</Badge>
      </Named>
    );
  }

  return (
    <Named>
      {keys?.find((key) => key.id === id)?.name ?? <code>{id}</code>} <Badge>Key</Badge>
    </Named>
  );
}
