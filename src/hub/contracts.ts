import { z } from "zod";
import { attachmentOf, checkParts, newInput } from "../conversations/input.ts";
import { Answer, permissionModes } from "../conversations/interactions.ts";
import { agentModes, type Input } from "../conversations/records.ts";
import { emptyId, Id } from "../platform/ids.ts";

const RequiredId = Id.refine((id) => id !== emptyId, "is required");
const OptionalId = Id.nullish().transform((id) => (id && id !== emptyId ? id : undefined));

const Content = z.discriminatedUnion("type", [
  z.object({ type: z.literal("TextContent"), content: z.string() }),
  z.object({
    type: z.literal("DataContent"),
    uri: z.string(),
    name: z.string().max(1024).nullish(),
  }),
]);

const UserInput = z.object({
  messageId: z.string().nullish(),
  author: z.string().max(200).nullish(),
  contents: z.array(Content).max(100),
});

export const Command = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("SettingCommand"),
    // AGW requires it. Without one, a conversation is in its own project, or the built-in one.
    projectId: RequiredId.optional(),
    conversationId: RequiredId,
    permissionMode: z.enum(permissionModes).nullable().default(null),
    resultOnly: z.boolean().nullish(),
    extensionId: z.null("Desktop extensions are not offered").optional(),
  }),
  z.object({
    type: z.literal("ExecCommand"),
    conversationId: RequiredId,
    agentId: RequiredId,
    agentType: z.literal(0, "must be 0: Agentflows are not offered").optional(),
    turnId: OptionalId,
    stream: z.literal(true, "must be true").optional(),
    input: UserInput,
  }),
  z.object({
    type: z.literal("SubscribeTurnCommand"),
    turnId: RequiredId,
    cursor: z
      .string("must be a string of digits")
      .trim()
      .regex(/^\d{0,15}$/, "must be a string of digits")
      .nullish()
      .transform(Number)
      .transform((cursor) => cursor || 0),
  }),
  z.object({
    type: z.literal("InterruptCommand"),
    turnId: OptionalId,
    reason: z.string().max(4096).nullish(),
  }),
  z.object({ type: z.literal("HumanResponseCommand"), turnId: OptionalId, response: Answer }),
  z.object({
    type: z.literal("SteerCommand"),
    conversationId: RequiredId,
    turnId: RequiredId,
    steerId: RequiredId,
    input: UserInput,
  }),
  z.object({ type: z.literal("SetModeCommand"), agentId: RequiredId, mode: z.enum(agentModes) }),
  z.object({
    type: z.literal("SetPermissionModeCommand"),
    permissionMode: z.enum(permissionModes),
  }),
  z.object({ type: z.literal("ResumeCheckpointCommand") }),
]);

export type Command = z.output<typeof Command>;
export type CommandOf<Type extends Command["type"]> = Extract<Command, { type: Type }>;

export function toInput({ messageId, author, contents }: z.output<typeof UserInput>): Input {
  const parts = contents.map((content) =>
    content.type === "TextContent"
      ? ({ type: "text", text: content.content } as const)
      : attachmentOf(content.uri, content.name),
  );

  const input = newInput(checkParts(parts));

  return {
    ...input,
    messageId: OptionalId.safeParse(messageId).data ?? input.messageId,
    author: author ?? input.author,
  };
}
