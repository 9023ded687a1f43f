import { z } from "zod";

export const ToolInfo = z
  .object({
    kind: z.enum(["tool", "toolBlock"]),
    name: z.string(),
    displayName: z.string(),
    description: z.string(),
    category: z.string(),
    memberToolNames: z.array(z.string()).describe("The tools of a block."),
    scopes: z.int().describe("Who may have it, as bit flags: 1 an agent, 2 a project."),
    requiresWorkspace: z.boolean(),
    requiresConfirmation: z.boolean(),
    allowInPlanMode: z.boolean(),
    requiredPermission: z.enum(["none", "readOnly", "write", "execute"]).nullable(),
    extensionId: z.null(),
    extensionToolId: z.null(),
    inputSchema: z.null(),
  })
  .meta({ id: "ToolInfo" });

export type ToolInfo = z.output<typeof ToolInfo>;
