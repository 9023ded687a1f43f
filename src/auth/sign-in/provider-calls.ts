import { readAtMost } from "../../platform/bodies.ts";
import { formatLimit, MiB } from "../../platform/bytes.ts";
import { isJsonObject } from "../../platform/json.ts";
import { isProviderUrl } from "../../platform/login-providers.ts";
import { within } from "../../platform/time.ts";
import { LoginFailure } from "./failure.ts";

const timeoutMs = 15_000;
const maxAnswerBytes = 1 * MiB;

interface Call {
  method?: string;
  headers?: Record<string, string>;
  body?: BodyInit;
}

export interface ProviderCalls {
  /** Follows no redirect, and has read the whole answer when it resolves. */
  fetch(url: string, call: Call): Promise<Response>;
  getJson(url: string, accessToken?: string): Promise<Record<string, unknown>>;
  /** For the addresses that discovery gives. */
  checkUrl(url: string): string;
}

export function createProviderCalls(isDevelopment: boolean): ProviderCalls {
  function checkUrl(url: string): string {
    if (isProviderUrl(url, isDevelopment)) return url;

    throw new LoginFailure("provider-rejected", `The provider's address ${url} is not HTTPS.`);
  }

  async function call(url: string, { method, headers, body }: Call): Promise<Response> {
    let deadline: AbortSignal | undefined;

    try {
      return await within(timeoutMs, async (signal) => {
        deadline = signal;

        // GitHub refuses a call without a User-Agent, and a Worker sends none by itself.
        const response = await fetch(checkUrl(url), {
          method,
          body,
          headers: { ...headers, accept: "application/json", "user-agent": "agw-edge" },
          redirect: "manual",
          signal,
        });

        const content = await readAtMost(response, maxAnswerBytes);
        if (content) return new Response(content.size > 0 ? content : null, response);

        throw new LoginFailure(
          "provider-rejected",
          `${url} sent over ${formatLimit(maxAnswerBytes)}.`,
        );
      });
    } catch (error) {
      if (error instanceof LoginFailure) throw error;

      throw deadline?.aborted
        ? new LoginFailure("provider-timeout", `${url} gave no answer in ${timeoutMs / 1000} s.`)
        : new LoginFailure("provider-unavailable", `${url} could not be reached.`);
    }
  }

  async function getJson(url: string, accessToken?: string): Promise<Record<string, unknown>> {
    const headers = accessToken ? { authorization: `Bearer ${accessToken}` } : undefined;
    const response = await call(url, { headers });
    if (!response.ok) {
      throw new LoginFailure("provider-rejected", `${url} answered ${response.status}.`);
    }

    const value = await response.json().catch(() => undefined);
    if (isJsonObject(value)) return value;

    throw new LoginFailure("provider-rejected", `${url} did not answer with a JSON object.`);
  }

  return { fetch: call, getJson, checkUrl };
}
