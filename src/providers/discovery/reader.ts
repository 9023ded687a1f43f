import type { z } from "zod";
import { readAtMost } from "../../platform/bodies.ts";
import { formatLimit, MiB } from "../../platform/bytes.ts";
import { AgwException } from "../../platform/errors.ts";
import type { Fetch } from "../../platform/outbound.ts";
import type { ProviderConnection } from "../connection.ts";
import { headersOf, reasonIn, urlOf } from "../requests.ts";

/** For all the requests of one discovery together. */
const timeLimitSeconds = 20;
const maxAnswerBytes = 8 * MiB;

/** Gets a path of the provider's API, or posts `body` to it, and checks the answer. */
export type Reader = <Schema extends z.ZodType>(
  path: string,
  schema: Schema,
  body?: object,
) => Promise<z.output<Schema>>;

export function createReader(fetch: Fetch, connection: ProviderConnection): Reader {
  const signal = AbortSignal.timeout(timeLimitSeconds * 1000);
  const headers = headersOf(connection);

  return async (path, schema, body) => {
    const url = urlOf(connection, path);
    const failure = (problem: string): AgwException =>
      new AgwException("ProviderModelDiscoveryFailed", `${url} ${problem}`);

    let response: Response;
    let answer: Blob | undefined;
    try {
      const sent = body && { method: "POST", body: JSON.stringify(body) };
      response = await fetch(url, { headers, signal, ...sent });
      answer = await readAtMost(response, maxAnswerBytes);
    } catch (error) {
      if (error instanceof AgwException) throw error;
      if (signal.aborted) throw failure(`did not answer within ${timeLimitSeconds} seconds.`);
      throw failure("could not be reached.");
    }

    if (!answer) throw failure(`answered with more than ${formatLimit(maxAnswerBytes)}.`);
    const value = await new Response(answer).json().catch(() => undefined);

    if (!response.ok) {
      const reason = reasonIn(connection, value);
      throw failure(`answered ${response.status}${reason ? `: ${reason}` : "."}`);
    }

    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;

    throw failure("answered with no list of models. Check the endpoint and the provider type.");
  };
}
