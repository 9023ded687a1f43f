import { and, count, eq, not } from "drizzle-orm";
import { agents } from "../agents/tables.ts";
import { isNotDeleted, isOneOff } from "../conversations/rows.ts";
import { conversations } from "../conversations/tables.ts";
import { route } from "../platform/route.ts";
import { projects } from "../projects/tables.ts";
import { DashboardStats } from "./contracts.ts";
import { total } from "./sums.ts";
import { usage } from "./tables.ts";

const getDashboard = route(
  {
    operationId: "getDashboardStats",
    method: "get",
    path: "/api/dashboard/stats",
    summary: "Count what you have, and the tokens that you have ever used",
    access: "manage",
    data: DashboardStats,
  },
  async ({ database, caller: { userId } }) => {
    const [[ownProjects], [ownAgents], [history], [used]] = await database.batch([
      database.select({ count: count() }).from(projects).where(eq(projects.ownerId, userId)),
      database.select({ count: count() }).from(agents).where(eq(agents.ownerId, userId)),
      database
        .select({ count: count(), messages: total(conversations.messageCount) })
        .from(conversations)
        .where(and(eq(conversations.ownerId, userId), isNotDeleted, not(isOneOff))),
      database
        .select({ input: total(usage.input), output: total(usage.output) })
        .from(usage)
        .where(eq(usage.userId, userId)),
    ]);
    const { input = 0, output = 0 } = used ?? {};

    return {
      jobCount: 0,
      agentflowCount: 0,
      projectCount: ownProjects?.count ?? 0,
      projectContextCount: history?.count ?? 0,
      taskRecordCount: history?.messages ?? 0,
      agentCount: ownAgents?.count ?? 0,
      usageInputTokenCount: input,
      usageOutputTokenCount: output,
      usageTotalTokenCount: input + output,
    };
  },
);

export const dashboardRoutes = [getDashboard];
