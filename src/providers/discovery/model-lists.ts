import pLimit from "p-limit";
import { z } from "zod";
import { AgwException } from "../../platform/errors.ts";
import { maxRequestsAtOnce } from "../../platform/outbound.ts";
import { ContextWindow, ModelName, TokenCount } from "../contracts.ts";
import type { ProviderType } from "../tables.ts";
import type { Reader } from "./reader.ts";

// How each type of provider lists its models. An odd entry or figure never spoils the rest.

export interface ListedModel {
  name: string;
  window?: number;
  output?: number;
}

const Window = ContextWindow.optional().catch(undefined);
const Output = TokenCount.optional().catch(undefined);

function listOf<Entry>(entry: z.ZodType<Entry>): z.ZodType<Entry[]> {
  return z
    .array(entry.optional().catch(undefined))
    .transform((entries) => entries.filter((entry) => entry !== undefined));
}

/** OpenAI states no limits. Those who copy its API do, each under a name of their own. */
const OpenAiModel = z
  .object({
    id: ModelName,
    // OpenRouter
    context_length: Window,
    top_provider: z.object({ context_length: Window, max_completion_tokens: Output }).catch({}),
    // Groq
    context_window: Window,
    max_completion_tokens: Output,
    // Mistral
    max_context_length: Window,
    // vLLM
    max_model_len: Window,
  })
  .transform((model) => ({
    name: model.id,
    window:
      model.top_provider.context_length ??
      model.context_length ??
      model.context_window ??
      model.max_context_length ??
      model.max_model_len,
    output: model.top_provider.max_completion_tokens ?? model.max_completion_tokens,
  }));

const OpenAiList = z.object({ data: listOf(OpenAiModel) });

async function listOpenAi(read: Reader): Promise<ListedModel[]> {
  return (await read("/models", OpenAiList)).data;
}

const maxAnthropicPages = 10;

const AnthropicModel = z
  .object({ id: ModelName, max_input_tokens: Window, max_tokens: Output })
  .transform((model) => ({
    name: model.id,
    window: model.max_input_tokens,
    output: model.max_tokens,
  }));

const AnthropicPage = z.object({
  data: listOf(AnthropicModel),
  has_more: z.boolean().catch(false),
  last_id: z.string().catch(""),
});

async function listAnthropic(read: Reader): Promise<ListedModel[]> {
  const query = new URLSearchParams({ limit: "1000" });
  const pages: ListedModel[][] = [];

  while (pages.length < maxAnthropicPages) {
    const { data, has_more, last_id } = await read(`/models?${query}`, AnthropicPage);
    pages.push(data);
    if (!has_more) return pages.flat();

    query.set("after_id", last_id);
  }

  throw new AgwException(
    "ProviderModelDiscoveryFailed",
    `The provider's list of models has more than ${maxAnthropicPages} pages.`,
  );
}

/** Each takes a request, and the free plan of Workers allows 50 in all. */
const maxOllamaLookups = 40;

const OllamaList = z.object({ models: listOf(z.object({ name: ModelName })) });

/** A `num_ctx` in the Modelfile is the owner's choice, so it beats what the model was trained for. */
const OllamaWindow = z
  .object({
    parameters: z.string().catch(""),
    model_info: z.record(z.string(), z.unknown()).catch({}),
  })
  .transform(({ parameters, model_info: info }) => {
    const chosen = /^num_ctx +(\d+)/m.exec(parameters)?.[1];

    return chosen ? Number(chosen) : info[`${info["general.architecture"]}.context_length`];
  })
  .transform((window) => Window.parse(window));

async function listOllama(read: Reader): Promise<ListedModel[]> {
  const listed: ListedModel[] = (await read("/tags", OllamaList)).models;

  await pLimit(maxRequestsAtOnce).map(listed.slice(0, maxOllamaLookups), async (model) => {
    model.window = await read("/show", OllamaWindow, { model: model.name }).catch(() => undefined);
  });

  return listed;
}

export const listModelsOf: Record<ProviderType, (read: Reader) => Promise<ListedModel[]>> = {
  OpenAIChatCompletions: listOpenAi,
  OpenAIResponses: listOpenAi,
  Anthropic: listAnthropic,
  OllamaNative: listOllama,
};
