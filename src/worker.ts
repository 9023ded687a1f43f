import { createApp } from "./app.ts";
import { skipUnreadBody } from "./platform/bodies.ts";
import type { Env } from "./platform/env.ts";
import { failureResponse } from "./platform/envelope.ts";
import { createLog, toPublicError } from "./platform/log.ts";
import { readSettings } from "./platform/settings.ts";

export { Janitor } from "./conversations/janitor.ts";
export { ConversationShell as Conversation } from "./execution/conversation-shell.ts";
export { ExecutionHub } from "./hub/execution-hub.ts";
export { RunnerHub } from "./runners/runner-hub.ts";

let app: ReturnType<typeof createApp> | undefined;

export default {
  async fetch(request, env, context): Promise<Response> {
    try {
      app ??= createApp(readSettings(env).hostRole);

      return await app.fetch(request, env, context);
    } catch (error) {
      const log = createLog();

      return failureResponse(toPublicError(error, log), log.traceId);
    } finally {
      await skipUnreadBody(request);
    }
  },
} satisfies ExportedHandler<Env>;
