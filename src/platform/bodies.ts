// Bodies that are read whole go through here, so that none is unbounded and large ones take turns.

import { formatLimit, MiB } from "./bytes.ts";
import { AgwException, type ErrorName } from "./errors.ts";
import { parseJson } from "./json.ts";
import { type ClaimRoom, maxSmallBytes, withRoom } from "./room.ts";
import { within } from "./time.ts";

export const maxJsonBodyBytes = 1 * MiB;

const skipPatienceMs = 2000;

/** Reads the body of a request or response, or stops and gives `undefined` once it is too large. */
export async function readAtMost(
  { body, headers }: Request | Response,
  maxBytes: number,
): Promise<Blob | undefined> {
  const statedBytes = Number(headers.get("content-length"));

  if (statedBytes > maxBytes) {
    await body?.cancel();
    return undefined;
  }

  // The stated length of a compressed body says little about its size in memory.
  const wholeBytes = statedBytes && !headers.has("content-encoding") ? statedBytes : maxBytes;

  return withRoom(async (claim) => {
    const chunks: Uint8Array[] = [];
    let size = 0;

    for await (const chunk of body ?? []) {
      size += chunk.byteLength;
      if (size > maxBytes) return undefined;

      chunks.push(chunk);
      if (size > maxSmallBytes) await claim(wholeBytes);
    }

    return new Blob(chunks);
  });
}

/** The same turns for a body that a library reads. `count` gives the bytes so far, or throws. */
export function takingTurns(
  body: ReadableStream<Uint8Array>,
  maxBytes: number,
  count: (chunk: Uint8Array) => number,
): ReadableStream<Uint8Array> {
  let claim: ClaimRoom;

  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
    async transform(chunk, controller): Promise<void> {
      if (count(chunk) > maxSmallBytes) await claim(maxBytes);
      controller.enqueue(chunk);
    },
  });

  // The pipe hands any failure on to the reader.
  withRoom((given) => {
    claim = given;
    return body.pipeTo(writable);
  }).catch(() => {});

  return readable;
}

export async function readJson(request: Request, maxBytes: number): Promise<unknown> {
  const body = await readOrRefuse(request, maxBytes, "RequestTooLarge");

  // TextDecoder drops a byte order mark.
  return parseJson(new TextDecoder().decode(await body.arrayBuffer()), "The body");
}

export async function readForm(request: Request, maxBytes: number): Promise<unknown> {
  const body = await readOrRefuse(request, maxBytes, "FileTooLarge");

  try {
    return Object.fromEntries(await new Response(body, { headers: request.headers }).formData());
  } catch {
    throw new AgwException("InvalidParam", "The body must be multipart/form-data.");
  }
}

async function readOrRefuse(request: Request, maxBytes: number, kind: ErrorName): Promise<Blob> {
  // What is known to be too large is left for `skipUnreadBody`, so that the refusal arrives.
  const isTooLarge = Number(request.headers.get("content-length")) > maxBytes;
  const body = isTooLarge ? undefined : await readAtMost(request, maxBytes);
  if (body) return body;

  throw new AgwException(kind, `The request body is larger than ${formatLimit(maxBytes)}.`);
}

/**
 * workerd resets a connection whose request was answered unread. A client that is still sending
 * never sees the answer, and another finds its next request over that connection failed.
 */
export async function skipUnreadBody({ body, bodyUsed }: Request): Promise<void> {
  if (!body || bodyUsed || body.locked) return;

  const discard = (signal: AbortSignal): Promise<void> =>
    body.pipeTo(new WritableStream(), { signal });

  // The caller may be slow or have hung up, which is no reason to lose the answer.
  await within(skipPatienceMs, discard).catch(() => {});
}
