// The agents that the user can run. There may be thousands, so they are never all read at once.

import { type UseQueryOptions, useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { client } from "../api/client.ts";

export type RunnableAgent = Schemas["AgentListItem"];

export const maxListedAgents = 50;

/** The first ones by name. */
export function agentsQuery(search = ""): UseQueryOptions<RunnableAgent[]> {
  return {
    queryKey: ["agents", search],
    queryFn: () =>
      client.get("/api/agents", { query: { search: search || undefined, limit: maxListedAgents } }),
  };
}

/** Undefined while it is looked for, and null if the user can run no such agent. */
export function useAgent(id: string | null | undefined): RunnableAgent | null | undefined {
  const { data: first, isPending } = useQuery(agentsQuery());
  const listed = first?.find((agent) => agent.id === id);
  const mayBeFurther = first?.length === maxListedAgents;

  const further = useQuery({
    queryKey: ["runnable-agent", id],
    queryFn: () => client.get("/api/agents", { query: { id: id ?? undefined } }),
    enabled: Boolean(id) && !listed && mayBeFurther,
  });

  if (!id) return null;
  if (listed) return listed;
  if (mayBeFurther) return further.data?.[0] ?? (further.isPending ? undefined : null);

  return isPending ? undefined : null;
}
