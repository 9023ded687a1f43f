import { afterEach, describe, expect, test, vi } from "vitest";
import { sse } from "../support/fake-provider/rules.ts";
import { cannedModel, chatStream, chunk, modelAt, refusal, user } from "./calling.ts";

const failureOf = (answer, request?) => cannedModel({}, answer).call(request);
const saying = (message, fields = {}) => ({ error: { message, ...fields } });

test.for([
  [400, "This model's maximum context length is 8192 tokens."],
  [400, "Your input exceeds the context window of this model."],
  [400, "prompt is too long: 213462 tokens > 200000 maximum"],
  [400, "input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000"],
  [400, "The input token count (1196265) exceeds the maximum number of tokens allowed"],
  [400, "This model's maximum prompt length is 131072"],
  [400, "the request exceeds the available context size"],
  [500, "the input length exceeds the context length"],
  [413, "Request too large"],
])("%d '%s' is an overflow of the context", async ([status, message]) => {
  expect(await failureOf(refusal(status, saying(message)))).toMatchObject({ reason: "context" });
});

test.for([
  [408, "Timeout", "transient"],
  [429, "Too many tokens per minute", "transient"],
  [500, "Oops", "transient"],
  [529, "Overloaded", "transient"],
  [400, "Unknown parameter", "refused"],
  [402, "Insufficient Balance", "refused"],
  [404, "No such model", "refused"],
  [429, "insufficient_quota", "refused"],
  [400, "The prompt triggered the content management policy.", "filtered"],
  [400, "Invalid prompt: your prompt was flagged", "filtered"],
  [400, "Output blocked by content filtering policy", "filtered"],
  [400, "Content Exists Risk", "filtered"],
  [403, "This model requires moderation. Your input was flagged", "filtered"],
  [400, "Invalid prompt: we've limited access to this content for safety reasons.", "filtered"],
  [403, "Content violates usage guidelines.", "filtered"],
  [400, "Invalid schema for function 'content_filter'", "refused"],
  [403, "This site is blocked by your company's content filter", "refused"],
  [503, "The content filter is down", "transient"],
])("%d '%s' is %s", async ([status, message, reason]) => {
  expect(await failureOf(refusal(status, saying(message), { "request-id": "r1" }))).toMatchObject({
    error: `The provider Acme answered ${status}: ${message}`,
    ...{ reason, status, requestId: "r1" },
  });
});

test.for([
  "content_filter",
  "content_policy_violation",
  "image_content_policy_violation",
  "bio_policy",
  "cyber_policy",
  "data_inspection_failed",
])("the code %s is a filter's, in a stream and behind OpenRouter too", async (code) => {
  const body = saying("No", { code });
  const passedOn = saying("Failed", { metadata: { raw: JSON.stringify(body) } });

  for (const answer of [refusal(400, body), sse(body), refusal(400, passedOn)]) {
    expect(await failureOf(answer)).toMatchObject({ reason: "filtered" });
  }
});

test("what an error quotes of the conversation is not taken for a filter's words", async () => {
  const quote = 'Our content policy says that the input was flagged, as {"code":"content_filter"}';
  const bodies = [
    { detail: [{ msg: "Field required", input: { content: quote } }] },
    saying("Failed to call a function.", { code: "tool_use_failed", failed_generation: quote }),
  ];

  for (const body of bodies) {
    expect(await failureOf(refusal(400, body))).toMatchObject({ reason: "refused" });
  }
});

test("a reply that Anthropic pauses amid its own tools does not pass for a whole one", async () => {
  const wire = sse({ type: "message_delta", delta: { stop_reason: "pause_turn" } });

  expect(await cannedModel({ providerType: "Anthropic" }, wire).call()).toMatchObject({
    stopReason: "length",
  });
});

test("a refusal is laid to a file or a schema only if the request has one", async () => {
  const noImages = refusal(400, saying("This model does not support image input."));
  const file = { type: "file", mediaType: "image/png", name: "a.png", base64: "AAAA" };
  const messages = [{ role: "user", parts: [file] }, user("Hi")];

  expect(await failureOf(noImages)).toMatchObject({ reason: "refused" });
  expect(await failureOf(noImages, { messages })).toMatchObject({ reason: "attachment" });
  expect(
    await failureOf(refusal(503, saying("See the documentation.")), { messages }),
  ).toMatchObject({ reason: "transient" });
  expect(
    await failureOf(refusal(400, saying("No such format")), { responseSchema: { type: "object" } }),
  ).toMatchObject({ reason: "schema" });
});

test.for([
  ["a text", { error: "Why" }, "Why"],
  ["Gemini's array", [saying("Why")], "Why"],
  ["Cloudflare's list", { success: false, errors: [{ code: 5006, message: "Why" }] }, "Why"],
  ["a detail", { detail: "Why" }, "Why"],
  ["OpenRouter's raw error", saying("Failed", { metadata: { raw: "Why" } }), "Failed: Why"],
])("the reason is found in %s", async ([_, body, reason]) => {
  expect((await failureOf(refusal(400, body))).error).toBe(
    `The provider Acme answered 400: ${reason}`,
  );
});

describe("an error after the status 200", () => {
  test.for([
    ["with a code for a rate limit", sse(saying("Why", { code: 429 })), "transient"],
    ["with a code for a bad request", sse(saying("Why", { code: 400 })), "refused"],
    ["with a code for no credit", sse(saying("Why", { code: 402 })), "refused"],
    ["of an invalid request", sse(saying("Why", { type: "invalid_request_error" })), "refused"],
    ["of an overflow", sse(saying("Why", { code: "context_length_exceeded" })), "context"],
    ["within a choice", sse({ choices: [saying("Why")] }), "transient"],
    ["in place of the stream", JSON.stringify(saying("Why", { code: 401 })), "refused"],
  ])("%s", async ([_, wire, reason]) => {
    expect(await failureOf(wire)).toMatchObject({
      error: "The provider Acme reported an error: Why",
      reason,
    });
  });

  test.for([
    "error",
    "insufficient_system_resource",
    "aborted",
    "function_call_filter: MALFORMED_FUNCTION_CALL",
  ])("as the finish reason %s", async (finish) => {
    expect(await failureOf(chunk({ content: "Half" }) + chunk({}, finish))).toMatchObject({
      error: expect.stringContaining(finish),
      reason: "transient",
    });
  });
});

test("a web page is no model, and a proxy's error page is not quoted", async () => {
  const page = (status) => () =>
    new Response("<html>Sign in</html>", { status, headers: { "content-type": "text/html" } });

  expect((await failureOf(page(200))).error).toContain("Check its endpoint");
  expect((await failureOf(page(502))).error).toBe("The provider Acme answered 502.");
});

test("no connection is worth another try, but not a 401 whose body breaks off", async () => {
  const broken = new ReadableStream({ pull: (controller) => controller.error(new Error("reset")) });

  expect(await failureOf(() => Promise.reject(new TypeError("fetch failed")))).toMatchObject({
    error: "The provider Acme could not be reached.",
    reason: "transient",
  });
  expect(await failureOf(() => new Response(broken, { status: 401 }))).toMatchObject({
    reason: "refused",
  });
});

describe("with a fake clock", () => {
  afterEach(() => vi.useRealTimers());

  test.for([
    [{ "retry-after": "7" }, {}, 7000],
    [{ "retry-after": "0.5" }, {}, 500],
    [{ "retry-after": "Mon, 04 Jan 2027 12:00:09 GMT" }, {}, 9000],
    [{ "retry-after": "Mon, 04 Jan 2027 11:00:00 GMT" }, {}, 0],
    [{ "retry-after": "1", "retry-after-ms": "250" }, {}, 250],
    [{ "retry-after": "soon" }, {}, undefined],
    [{}, { details: [{ retryDelay: "37s" }] }, 37_000],
    [{}, {}, undefined],
  ])("a 429 with %j and %j asks for a wait of %s ms", async ([headers, fields, wait]) => {
    vi.setSystemTime("2027-01-04T12:00:00Z");

    expect(await failureOf(refusal(429, saying("Slow down", fields), headers))).toMatchObject({
      reason: "transient",
      retryAfterMs: wait,
    });
  });

  /** Sends one piece a minute, and then hangs until it is aborted. */
  async function callSlowly(...pieces) {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });

    const start = (signal) => (controller) => {
      signal.addEventListener("abort", () => controller.error(signal.reason));
      for (const [index, piece] of pieces.entries()) {
        setTimeout(() => controller.enqueue(Buffer.from(piece)), (index + 1) * 60_000);
      }
    };
    const send = async (_, { signal }) =>
      new Response(new ReadableStream({ start: start(signal) }));
    const provider = { providerType: "OpenAIChatCompletions", endpoint: "https://models.example" };

    const outcome = modelAt(provider, { send })();
    await vi.runAllTimersAsync();

    return outcome;
  }

  test("five silent minutes are a stall", async () => {
    expect(await callSlowly()).toMatchObject({
      error: "The provider Acme sent nothing for 300 s.",
    });
  });

  test("comments put a stall off, and a hang after the reply loses nothing", async () => {
    const comments = Array(10).fill(": keep-alive\n\n");

    expect(await callSlowly(...comments, chatStream({ content: "Late" }))).toMatchObject({
      text: "Late",
      stopReason: "end",
    });
  });
});
