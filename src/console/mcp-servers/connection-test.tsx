import { useMutation } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { type ReactNode, useEffect } from "react";
import { client } from "../api/client.ts";
import { ListTable } from "../tables/list-table.tsx";
import { type Column, Named } from "../tables/table.tsx";
import { Badge } from "../ui/badge.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { countOf } from "../ui/format.ts";
import { ErrorNotice, Loaded, Notice } from "../ui/states.tsx";

const columns: Column<{ name: string; description: string | null; isReadOnly: boolean }>[] = [
  {
    header: "Tool",
    cell: ({ name, description }) => (
      <Named note={description}>
        <code>{name}</code>
      </Named>
    ),
  },
  {
    header: "Effect",
    cell: ({ isReadOnly }) =>
      isReadOnly ? (
        <Badge tone="good">Only reads</Badge>
      ) : (
        <Badge tone="warn">May change things</Badge>
      ),
  },
];

export function ConnectionTest({ server }: { server: Schemas["McpServer"] }): ReactNode {
  // It is a mutation, as the gateway stores the tools that it finds.
  const { mutate, data, error } = useMutation({
    mutationFn: () =>
      client.post("/api/mcp-tool-servers/connect", { body: { mcpToolServerId: server.id } }),
  });
  const test = { data, error, refetch: () => mutate() };

  useEffect(() => mutate(), [mutate]);

  return (
    <Dialog title={`Connection to ${server.name}`} isWide>
      <Loaded query={test}>
        {({ status, tools, error }) =>
          status === "failed" ? (
            <ErrorNotice error={error} onRetry={test.refetch} />
          ) : (
            <div className="stack">
              <Notice tone="good">Connected. It offers {countOf(tools.length, "tool")}.</Notice>
              <ListTable
                label="tools"
                query={{ ...test, data: tools }}
                textOf={({ name }) => name}
                keyOf={({ name }) => name}
                columns={columns}
              />
            </div>
          )
        }
      </Loaded>
    </Dialog>
  );
}
