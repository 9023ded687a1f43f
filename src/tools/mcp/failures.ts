import { AgwException, findException } from "../../platform/errors.ts";
import { toSafeReason } from "../../platform/reasons.ts";
import type { McpConnection } from "./connection.ts";

/** The status of the HTTP answer behind an error of either transport, if there was one. */
export function httpStatusIn(error: unknown): number | undefined {
  if (!(error instanceof Error)) return undefined;
  if ("status" in error && typeof error.status === "number") return error.status;

  // The SSE transport tells it only in words.
  const status = /^(?:Error POSTing to endpoint \(HTTP |SSE error: Non-200 status code \()(\d+)/;

  return Number(status.exec(error.message)?.[1]) || undefined;
}

/** The error for callers, models and logs. It has no cause, because servers quote what they got. */
export function toMcpFailure(connection: McpConnection, error: unknown): AgwException {
  const status = httpStatusIn(error);
  const what = status ? `answered HTTP ${status}` : "failed";
  const message = findException(error)?.message ?? (error instanceof Error ? error.message : error);
  const reason = toSafeReason(String(message), credentialsOf(connection));

  return new AgwException(
    "McpRequestFailed",
    `The MCP server ${connection.name} ${what}: ${reason}`,
  );
}

/** Some services take their key in the address, which a shared agent's users must not learn. */
function credentialsOf({ url, headers }: McpConnection): string[] {
  const { pathname, search, searchParams } = new URL(url);

  return [
    ...Object.values(headers),
    ...searchParams.values(),
    search,
    ...pathname.split("/").filter(isKeyLike),
  ];
}

function isKeyLike(segment: string): boolean {
  return segment.length >= 16;
}
