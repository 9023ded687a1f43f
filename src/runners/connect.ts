import type { Context } from "hono";
import { admitBearer } from "../auth/identify.ts";
import { AgwException } from "../platform/errors.ts";
import type { AppEnv } from "../platform/route.ts";
import { checkMayUseRunners } from "./access.ts";
import { protocolVersion } from "./protocol.ts";

/** The request header in which the Worker tells the object who has opened a socket. */
export const callerHeader = "x-agw-caller";

/** Checks the runner's key, and hands its socket to that user's object. */
export async function connectRunner(context: Context<AppEnv>): Promise<Response> {
  const { req, env } = context;
  const { caller } = await admitBearer(context);
  checkMayUseRunners(caller.scope);

  if (req.header("upgrade")?.toLowerCase() !== "websocket") {
    throw new AgwException("WebSocketRequired", "This is the socket of `agw runner`.");
  }
  if (req.query("protocol") !== String(protocolVersion)) {
    throw new AgwException(
      "InvalidParam",
      "This runner speaks another protocol than the gateway. Use the same release for both.",
    );
  }

  return env.RUNNERS.getByName(caller.userId).fetch("https://runners", {
    headers: { upgrade: "websocket", [callerHeader]: JSON.stringify(caller) },
  });
}
