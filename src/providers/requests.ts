import { isJsonObject } from "../platform/json.ts";
import { toSafeReason } from "../platform/reasons.ts";
import type { ProviderConnection } from "./connection.ts";
import type { ProviderType } from "./tables.ts";

/** These two document their base URL without the prefix, and people enter it both ways. */
const prefixes: Partial<Record<ProviderType, string>> = { Anthropic: "/v1", OllamaNative: "/api" };

/** The address of a route of the provider's API, such as `/models`. */
export function urlOf({ providerType, endpoint }: ProviderConnection, path: string): string {
  const prefix = prefixes[providerType] ?? "";

  return endpoint + (endpoint.endsWith(prefix) ? "" : prefix) + path;
}

/** The provider's own headers come last, so they can replace any of ours. */
export function headersOf({ providerType, apiKey, headers }: ProviderConnection): Headers {
  const all = new Headers({ "content-type": "application/json", "user-agent": "agw-edge" });

  if (providerType === "Anthropic") {
    all.set("anthropic-version", "2023-06-01");
    if (apiKey) all.set("x-api-key", apiKey);
  } else if (apiKey) {
    all.set("authorization", `Bearer ${apiKey}`);
  }

  for (const [name, value] of Object.entries(headers)) all.set(name, value);

  return all;
}

/** The reason in a provider's error body, fit to be shown. */
export function reasonIn({ apiKey, headers }: ProviderConnection, body: unknown): string {
  return toSafeReason(messageIn(body), [apiKey ?? "", ...Object.values(headers)]);
}

/** Providers nest it in `error`, `errors` or `detail`, and Gemini puts that in an array. */
function messageIn(body: unknown): string {
  if (Array.isArray(body)) return messageIn(body[0]);
  if (!isJsonObject(body)) return String(body ?? "");

  const { error, errors, message, detail, metadata } = body;

  // OpenRouter's own message may only say that the model's provider failed.
  if (isJsonObject(metadata) && typeof metadata.raw === "string") {
    return `${message}: ${metadata.raw}`;
  }

  return messageIn(error ?? errors ?? message ?? detail ?? JSON.stringify(body));
}
