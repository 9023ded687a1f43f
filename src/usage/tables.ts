import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** What model calls have used. It has no foreign keys: what is deleted has still been paid for. */
export const usage = sqliteTable(
  "usage",
  {
    userId: text("user_id").notNull(),
    /** In UTC, as 2027-01-31. */
    day: text("day").notNull(),
    /** The API key, or the one that bought the embedding token. Empty for a login. */
    keyId: text("key_id").notNull(),
    agentId: text("agent_id").notNull(),
    model: text("model").notNull(),
    calls: integer("calls").notNull(),
    input: integer("input").notNull(),
    output: integer("output").notNull(),
    cacheRead: integer("cache_read").notNull(),
    cacheWrite: integer("cache_write").notNull(),
    reasoning: integer("reasoning").notNull(),
    cost: real("cost").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.userId, table.day, table.keyId, table.agentId, table.model] }),
    index("usage_by_day").on(table.day),
    index("usage_by_key").on(table.keyId, table.day),
  ],
);

/** The same usage summed for each user and each key, so that checking a budget reads one row. */
export const monthlyUsage = sqliteTable(
  "monthly_usage",
  {
    scope: text("scope", { enum: ["user", "key"] }).notNull(),
    id: text("id").notNull(),
    /** In UTC, as 2027-01. */
    month: text("month").notNull(),
    tokens: integer("tokens").notNull(),
    cost: real("cost").notNull(),
  },
  (table) => [primaryKey({ columns: [table.scope, table.id, table.month] })],
);

export const budgetScopes = ["default", "user", "key"] as const;

/** A user's own row replaces the default one. A key's row holds in addition. */
export const budgets = sqliteTable(
  "budgets",
  {
    scope: text("scope", { enum: budgetScopes }).notNull(),
    /** The user or the key. Empty for the default. */
    id: text("id").notNull(),
    /** Null is no limit. */
    monthlyTokens: integer("monthly_tokens"),
    monthlyCost: real("monthly_cost"),
    /** Null is the default's. Always null for a key. */
    maxRunningTurns: integer("max_running_turns"),
  },
  (table) => [primaryKey({ columns: [table.scope, table.id] })],
);
