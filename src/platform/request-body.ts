import { parseJson } from "./binding.ts";
import { formatLimit, MiB, readAtMost } from "./bytes.ts";
import { AgwException, type ErrorName } from "./errors.ts";
import { maxSmallBytes, withRoom } from "./room.ts";

export const maxJsonBodyBytes = 1 * MiB;

export function readJson(request: Request, maxBytes: number): Promise<unknown> {
  // TextDecoder drops a byte order mark.
  return readWithin(request, maxBytes, "RequestTooLarge", async (body) =>
    parseJson(new TextDecoder().decode(await body.arrayBuffer()), "The body"),
  );
}

export function readForm(request: Request, maxBytes: number): Promise<unknown> {
  return readWithin(request, maxBytes, "FileTooLarge", async (body) => {
    try {
      return Object.fromEntries(await new Response(body, { headers: request.headers }).formData());
    } catch {
      throw new AgwException("InvalidParam", "The body must be multipart/form-data.");
    }
  });
}

/** A body that turns out to be large is read on only when there is room for it. */
function readWithin(
  request: Request,
  maxBytes: number,
  kind: ErrorName,
  parse: (body: Blob) => Promise<unknown>,
): Promise<unknown> {
  const wholeBytes = Number(request.headers.get("content-length") ?? maxBytes);

  return withRoom(async (claim) => {
    const body = await readAtMost(request, maxBytes, (bytesRead) =>
      claim(bytesRead > maxSmallBytes ? wholeBytes : bytesRead),
    );
    if (body) return parse(body);

    throw new AgwException(kind, `The request body is larger than ${formatLimit(maxBytes)}.`);
  });
}

/**
 * workerd closes a connection whose request was answered unread, without saying so, and the next
 * request that a client sends over it fails.
 */
export async function skipUnreadBody(request: Request): Promise<void> {
  if (!request.body || request.bodyUsed || request.body.locked) return;

  // The caller may have hung up, which is no reason to lose the answer.
  await readAtMost(request, maxJsonBodyBytes).catch(() => undefined);
}
