import { z } from "zod";
import { KiB } from "../platform/bytes.ts";
import { atMostBytes, optionalText } from "../platform/fields.ts";

export const PromptKind = z.enum(["system", "user"]);

export type PromptKind = z.output<typeof PromptKind>;

export const QuickPrompt = z
  .object({
    id: z.string(),
    label: z.string(),
    text: z.string(),
    description: z.string().nullable(),
    kind: PromptKind,
  })
  .meta({ id: "QuickPrompt" });

export type QuickPrompt = z.output<typeof QuickPrompt>;

export type PromptItem = Omit<QuickPrompt, "kind">;

const version = z.int().nullable().describe("Null until the list is first saved.");

export const QuickPromptLists = z
  .object({
    system: z.object({ items: z.array(QuickPrompt) }),
    systemVersion: version,
    user: z.object({ items: z.array(QuickPrompt) }),
    userVersion: version,
    canManageSystem: z.boolean(),
  })
  .meta({ id: "QuickPromptLists" });

const shortText = z.string().trim().min(1, "is required").max(200);

const Item = z.object({
  id: shortText,
  label: shortText,
  // Not trimmed: a prompt often ends with a space or a new line, for the user to go on from.
  text: z.string().regex(/\S/, "is required"),
  description: optionalText(2000),
});

export const QuickPromptUpdate = z
  .object({
    version: z.int().nullish().describe("The version that you loaded, or null for the first save."),
    items: z
      .array(Item)
      .check(atMostBytes(512 * KiB))
      .refine(
        (items) => new Set(items.map(({ id }) => id)).size === items.length,
        "an id appears twice",
      ),
  })
  .meta({
    id: "QuickPromptUpdate",
    example: { version: null, items: [{ id: "sum", label: "Sum up", text: "Sum this up:\n" }] },
  });

export type QuickPromptUpdate = z.output<typeof QuickPromptUpdate>;
