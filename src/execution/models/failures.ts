import { readAtMost } from "../../platform/bodies.ts";
import type { ProviderConnection } from "../../providers/connection.ts";
import { reasonIn } from "../../providers/requests.ts";
import { ModelError, type ModelFailure, type ModelRequest } from "./model.ts";
import { maxErrorLength } from "./stream.ts";

// No code for these is common to all providers, so their wording has to tell.
const saysTooLong =
  /context[ _-]?(length|window|size|limit)|(prompt|input) is too long|maximum prompt length|too many (input )?tokens|token count.*exceeds|reduce the length/i;
const saysNoCredit = /insufficient_quota|billing_error|credit balance/i;
const saysStaleReplay = /invalid\W+signature|thought[ _]signature|encrypted[ _]content/i;
const saysFile = /image|vision|multimodal|media[ _]type|pdf|\bdocuments?\b|\bfiles?\b/i;
const saysInvalid = /invalid_request|invalid_prompt|authentication|permission/i;

// A filtered turn leaves the model's context, and an error may quote the conversation. So only the
// providers' own codes and phrases count: Azure's, OpenAI's, OpenRouter's and Alibaba's codes, and
// the phrases of Azure, Anthropic, DeepSeek, xAI, OpenAI and OpenRouter.
const hasFilterCode =
  /"(code|type|error_type)": ?"(content_filter|(image_)?content_policy_violation|(bio|cyber)_policy|data_inspection_failed)"/;
const saysFiltered =
  /content (management policy|filtering policy|exists risk|violates usage guidelines)|limited access to this content|your (prompt|input) was flagged/i;

/** A refusal, or with `status` 200 an error within the stream. `body` is its JSON, or its text. */
export function toModelError(
  provider: ProviderConnection,
  request: ModelRequest,
  { status, headers }: Response,
  body: unknown,
): ModelError {
  const reason = reasonIn(provider, body);
  const what = status === 200 ? "reported an error" : `answered ${status}`;
  const text = JSON.stringify(body) ?? "";
  const retryAfterMs = retryAfterOf(headers, text);

  // Within a stream, OpenRouter and Gemini give the status as the error's code.
  const meant = status === 200 ? Number(/"code":([45]\d\d)\b/.exec(text)?.[1] ?? 200) : status;

  // OpenRouter answers so while other requests hold the account's credit.
  const isCreditHeld = meant === 402 && retryAfterMs !== undefined;

  return new ModelError(`The provider ${provider.name} ${what}${reason ? `: ${reason}` : "."}`, {
    reason: isCreditHeld ? "transient" : classify(request, meant, text, reason),
    status,
    requestId: requestIdOf(headers),
    retryAfterMs,
  });
}

/** `text` is the whole body, and `message` the reason in it, which may be another provider's body. */
function classify(
  request: ModelRequest,
  status: number,
  text: string,
  message: string,
): ModelFailure["reason"] {
  const isFiltered = hasFilterCode.test(text + message) || saysFiltered.test(message);

  if (isFiltered && [200, 400, 403].includes(status)) return "filtered";
  if (saysNoCredit.test(text) || [401, 402, 403].includes(status)) return "refused";
  if (status === 429 || status === 408) return "transient";
  if (saysTooLong.test(text)) return "context";

  const hasReplay = request.messages.some((one) => one.role === "assistant" && one.replay);
  if (hasReplay && status === 400 && saysStaleReplay.test(text)) return "replay";

  const hasFiles = request.messages.some(
    (message) => message.role === "user" && message.parts.some(({ type }) => type === "file"),
  );
  if (hasFiles && (status === 413 || saysFile.test(text))) return "attachment";
  if (status === 413) return "context";

  if (status >= 500 || (status === 200 && !saysInvalid.test(text))) return "transient";

  return request.responseSchema && (status === 400 || status === 422) ? "schema" : "refused";
}

export function requestIdOf(headers: Headers): string | undefined {
  return (headers.get("x-request-id") ?? headers.get("request-id"))?.slice(0, 200);
}

/** `Retry-After` is seconds or a date. OpenAI and Azure add milliseconds; Gemini uses the body. */
function retryAfterOf(headers: Headers, body: string): number | undefined {
  const value = headers.get("retry-after") ?? /"retryDelay":"([\d.]+)s"/.exec(body)?.[1] ?? "";
  const delay =
    Number(headers.get("retry-after-ms")) ||
    (/^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now());

  return Number.isNaN(delay) ? undefined : Math.max(delay, 0);
}

export async function errorBodyOf(response: Response): Promise<unknown> {
  // The status stands even if the body breaks off.
  const body = await readAtMost(response, maxErrorLength).catch(() => undefined);

  return toErrorBody((await body?.text()) ?? "");
}

export function toErrorBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // A proxy's error page says nothing that its status does not.
    return text.trimStart().startsWith("<") ? "" : text;
  }
}
