import { readAtMost } from "../../platform/bodies.ts";
import { formatLimit, KiB, MiB } from "../../platform/bytes.ts";
import { AgwException, findException } from "../../platform/errors.ts";
import {
  checkingEveryHop,
  checkOutboundUrl,
  type Fetch,
  hasPublicName,
} from "../../platform/outbound.ts";
import type { Services } from "../../platform/services.ts";

const maxPageBytes = 5 * MiB;
const maxTextLength = 100_000;

const htmlType = /^(text\/html|application\/xhtml\+xml)$/;
const textType = /^text\/|^application\/(.+\+|x-)?(json|ndjson|xml|yaml|toml|javascript)$/;

const requestHeaders = {
  accept: "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.1",
  "user-agent": "agw-edge",
};

/**
 * The `fetch` for addresses that a model chooses, or `undefined` where none is safe. A public name
 * may resolve to a private address, so the network itself must be unable to reach one.
 */
export function webFetchFor({
  env,
  settings,
}: Pick<Services, "env" | "settings">): Fetch | undefined {
  const network = env.PUBLIC_NETWORK ?? (settings.isOnCloudflare ? globalThis : undefined);

  // Some sites refuse a request without a user agent, so the headers go with every hop.
  return (
    network &&
    checkingEveryHop(checkPageUrl, (url, init) =>
      network.fetch(url, { ...init, headers: requestHeaders }),
    )
  );
}

/** A page as text for a model. Throws the signal's reason, or an error that the model may read. */
export async function readWebPage(url: string, fetch: Fetch, signal: AbortSignal): Promise<string> {
  try {
    const text = await readText(await fetch(url, { signal }), url);
    if (text.length <= maxTextLength) return text;

    const start = text.slice(0, maxTextLength).toWellFormed();

    return `${start}\n\n[The page goes on. These are its first ${maxTextLength} characters.]`;
  } catch (error) {
    throw (
      signal.reason ??
      findException(error) ??
      unreadable("its server was not found at a public address, or the connection failed")
    );
  }
}

function checkPageUrl(address: string): URL {
  // Many public pages are plain HTTP, which only the rules of Development let through.
  const url = checkOutboundUrl({ isDevelopment: true }, address);

  if (!hasPublicName(url)) {
    throw new AgwException("InvalidUrl", `${url.hostname} is not a public host name.`);
  }

  return url;
}

async function readText(response: Response, url: string): Promise<string> {
  const contentType = response.headers.get("content-type")?.toLowerCase() ?? "text/plain";
  const type = contentType.replace(/;.*/, "").trim();
  const isHtml = htmlType.test(type);

  if (!response.ok || !(isHtml || textType.test(type))) {
    await response.body?.cancel();
    throw unreadable(
      response.ok ? `it is ${type}, not text` : `its server answered HTTP ${response.status}`,
    );
  }

  const body = await readAtMost(response, maxPageBytes);
  if (!body) throw unreadable(`it is larger than ${formatLimit(maxPageBytes)}`);

  // The header's charset comes first, and then the one that an HTML page names near its start.
  const head = isHtml ? await body.slice(0, 4 * KiB).text() : "";
  const charset =
    /charset=["']?([\w:.-]+)/.exec(contentType) ??
    /<meta\s[^>]*charset\s*=\s*["']?([\w:.-]+)/i.exec(head);
  const text = decoderFor(charset?.[1]).decode(await body.arrayBuffer());
  if (!isHtml) return text;

  const { htmlToText } = await import("./html-text.ts");

  return (
    htmlToText(text, response.url || url, maxTextLength) ||
    "[The page has no text without its scripts.]"
  );
}

function decoderFor(charset: string | undefined): TextDecoder {
  try {
    return new TextDecoder(charset);
  } catch {
    throw unreadable(`its charset, ${charset}, is unknown`);
  }
}

function unreadable(reason: string): AgwException {
  return new AgwException("WebPageUnreadable", `The page cannot be read: ${reason}.`);
}
