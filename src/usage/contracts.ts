import { z } from "zod";
import { turnStatuses } from "../conversations/records.ts";
import { Timestamp } from "../platform/audit.ts";
import { Id } from "../platform/ids.ts";
import { budgetScopes } from "./tables.ts";

const UsageCounts = z.object({
  inputTokens: z.int().describe("With those read from and written to the cache."),
  outputTokens: z.int().describe("With those of reasoning."),
  cacheReadTokens: z.int(),
  cacheWriteTokens: z.int(),
  reasoningTokens: z.int(),
  cost: z.number().describe("In the currency of the links' prices."),
});

/** The figures of one call to a model, and never its content. This is also a stored format. */
export const ModelCall = z
  .object({
    id: z.string(),
    purpose: z.enum(["step", "summary", "compaction"]),
    startTime: Timestamp,
    model: z.string(),
    providerId: z.string(),
    ...UsageCounts.shape,
    stopReason: z.enum(["end", "length", "refusal"]).nullable().describe("Null if not whole."),
    firstTokenMs: z.number().nullable(),
    durationMs: z.number().nullable().describe("Null if a stop or a crash cut the call off."),
    retries: z.int(),
    providerStatus: z.int().nullable(),
    providerRequestId: z.string().nullable(),
    tools: z.array(z.string()).describe("The tools that the model called."),
  })
  .meta({ id: "ModelCall" });

export type ModelCall = z.output<typeof ModelCall>;

/** What is listed and logged of a turn. */
export const TurnReport = z
  .object({
    turnId: Id,
    conversationId: Id,
    userId: z.string(),
    credentialId: Id.describe("The API key, login or embedding token that started the turn."),
    agentId: Id,
    traceId: z.string(),
    status: z.enum(turnStatuses),
    errorCode: z.int().nullable(),
    startTime: Timestamp,
    finishTime: Timestamp.nullable(),
    durationMs: z.int().describe("Until now if the turn is open. Waiting for a person counts."),
    inputTokens: z.int(),
    outputTokens: z.int(),
    cost: z.number(),
    steps: z.array(ModelCall).describe("Each call to a model that has ended."),
  })
  .meta({ id: "TurnReport" });

export type TurnReport = z.output<typeof TurnReport>;

export const UsageTotal = UsageCounts.extend({ calls: z.int(), totalTokens: z.int() }).meta({
  id: "UsageTotal",
});

const Label = z.string().nullable();

export const UsageGroup = UsageTotal.extend({
  day: Label,
  userId: Label,
  userName: Label,
  keyId: Label,
  keyName: Label,
  agentId: Label,
  agentName: Label,
  model: Label,
}).meta({
  id: "UsageGroup",
  description:
    "What is not grouped by is null. So are the name of what was deleted and the key of a login.",
});

export type UsageGroup = z.output<typeof UsageGroup>;

export const DashboardStats = z
  .object({
    jobCount: z.int().describe("Always 0."),
    agentflowCount: z.int().describe("Always 0."),
    projectCount: z.int(),
    projectContextCount: z.int().describe("Conversations."),
    taskRecordCount: z.int().describe("Messages."),
    agentCount: z.int(),
    usageInputTokenCount: z.int(),
    usageOutputTokenCount: z.int(),
    usageTotalTokenCount: z.int(),
  })
  .meta({ id: "DashboardStats" });

export const BudgetSubject = z.object({
  scope: z.enum(budgetScopes),
  id: z
    .string()
    .trim()
    .toLowerCase()
    .max(64)
    .nullish()
    .describe("The user or the API key. None for the default."),
});

export type BudgetSubject = z.output<typeof BudgetSubject>;

const Limits = z.object({
  monthlyTokens: z.int().min(0).nullable().describe("Input and output. Null is no limit."),
  monthlyCost: z.number().min(0).max(1e15).nullable().describe("Null is no limit."),
  maxRunningTurns: z.int32().min(1).nullable().describe("Not for a key. Null is the default's."),
});

export const Budget = z
  .object({ scope: z.enum(budgetScopes), id: z.string().nullable(), ...Limits.shape })
  .meta({ id: "Budget" });

// Strict, so that a misspelt limit does not pass for a budget.
export const BudgetUpdate = z
  .strictObject({ ...BudgetSubject.shape, ...Limits.partial().shape })
  .meta({ example: { scope: "default", monthlyTokens: 5_000_000 } });

export const AppliedBudget = z
  .object({
    scope: z.enum(budgetScopes),
    monthlyTokens: z.int().nullable(),
    monthlyCost: z.number().nullable(),
    usedTokens: z.int(),
    usedCost: z.number(),
  })
  .meta({ id: "AppliedBudget" });

export type AppliedBudget = z.output<typeof AppliedBudget>;
