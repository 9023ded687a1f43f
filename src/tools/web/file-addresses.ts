// Files that a caller gives by address. They get the network that a model's `web_fetch` gets.

import { attachmentOf, maxMessageBytes, messageTooLarge } from "../../conversations/input.ts";
import type { InputPart } from "../../conversations/records.ts";
import { readAtMost } from "../../platform/bodies.ts";
import { AgwException, findException } from "../../platform/errors.ts";
import type { Services } from "../../platform/services.ts";
import { within } from "../../platform/time.ts";
import { webFetchFor } from "./page.ts";

/** Both for all files of a request together. */
const downloadTimeoutMs = 30_000;
const maxDownloads = 100;

export type GivenPart =
  InputPart | { type: "address"; url: string; name?: string; mediaType?: string };

/** Gives the function that loads the parts of one request, within the limits that they share. */
export function createPartLoader(
  services: Services,
  toFile = attachmentOf,
): (parts: GivenPart[]) => Promise<InputPart[]> {
  const deadline = Date.now() + downloadTimeoutMs;
  let room = maxMessageBytes;
  let downloads = 0;

  async function load(part: GivenPart): Promise<InputPart> {
    if (part.type !== "address") return part;

    const { url, name, mediaType = "" } = part;
    if (/^\s*data:/i.test(url)) return toFile(url, name);

    if (++downloads > maxDownloads) {
      throw new AgwException(
        "InvalidParam",
        `A request may give at most ${maxDownloads} files by address.`,
      );
    }

    // The room is in characters of base64, which takes four for every three bytes.
    const bytes = await download(services, url, (room * 3) / 4, deadline);
    const lastSegment = URL.parse(url)?.pathname.split("/").at(-1)?.slice(0, 200);

    return toFile(dataUriOf(bytes, mediaType), name || lastSegment);
  }

  return async (given) => {
    const parts: InputPart[] = [];

    // One by one, since each may have only the room that the others have left.
    for (const one of given) {
      const part = await load(one);

      room -= part.type === "file" ? part.data.length : part.text.length;
      if (room < 0) throw messageTooLarge();
      parts.push(part);
    }

    return parts;
  };
}

export function dataUriOf(bytes: Uint8Array, mediaType: string): string {
  return `data:${/^\s*([\w.+/-]{0,150})/.exec(mediaType)?.[1]};base64,${bytes.toBase64()}`;
}

async function download(
  services: Services,
  url: string,
  maxBytes: number,
  deadline: number,
): Promise<Uint8Array> {
  const fetch = webFetchFor(services);
  if (!fetch) throw unreadable("this server fetches no file, so send its bytes");

  return within(deadline - Date.now(), async (signal) => {
    const response = await fetch(url, { signal });
    if (!response.ok) {
      await response.body?.cancel();
      throw unreadable(`its server answered HTTP ${response.status}`);
    }

    const body = await readAtMost(response, maxBytes);
    if (!body) throw messageTooLarge();

    return body.bytes();
  }).catch((error) => {
    throw findException(error) ?? unreadable("its server is not public, or did not answer in time");
  });
}

/** The address may hold a signature, so no message repeats it. */
function unreadable(reason: string): AgwException {
  return new AgwException("InvalidParam", `A file's address could not be read: ${reason}.`);
}
