import { z } from "zod";
import { Audit } from "../platform/audit.ts";
import { KiB } from "../platform/bytes.ts";
import { atMostBytes, atMostEntries, keptText } from "../platform/fields.ts";
import { Id } from "../platform/ids.ts";
import { HeaderMap } from "../platform/secret-maps.ts";
import { providerTypes } from "./tables.ts";

const maxModelsPerProvider = 2000;
const maxKeys = 20;
const maxHeaders = 32;
const maxHeaderBytes = 32 * KiB;

export const ProviderType = z.enum(providerTypes).meta({ id: "ProviderType" });
const Endpoint = z.string().trim().max(500).describe("The base URL of the provider's API.");
const Headers = HeaderMap.check(atMostEntries(maxHeaders), atMostBytes(maxHeaderBytes));

// A key travels in a header.
const ApiKey = z
  .string()
  .trim()
  .max(4096)
  .regex(/^[\x20-\x7e]*$/, "must be printable ASCII on one line");

export const ModelName = z.string().trim().min(1).max(200);
export const TokenCount = z.int32().min(1);

/** A window must hold at least one token of input and one of output. */
export const ContextWindow = z.int32().min(2);

const outputRule = { path: ["maxOutputTokens"], error: "must be below maxContextWindowTokens" };

const limitFields = { maxContextWindowTokens: ContextWindow, maxOutputTokens: TokenCount };

function leavesRoomForInput(limits: ModelLimits): boolean {
  return limits.maxOutputTokens < limits.maxContextWindowTokens;
}

export interface ModelLimits {
  maxContextWindowTokens: number;
  maxOutputTokens: number;
}

const ModelLimits = z
  .object(limitFields)
  .refine(leavesRoomForInput, outputRule)
  .meta({ id: "ModelLimits" });

const Price = z.number().min(0).max(1e9).describe("Per million tokens.");

const Terms = z.object({
  inputPrice: Price,
  outputPrice: Price,
  cacheRead: Price,
  cacheWrite: Price,
  rpsLimit: z.int32().min(0).describe("Only stored: the gateway does not throttle requests."),
});

export const Link = z
  .object({
    id: Id,
    modelId: Id,
    modelName: z.string(),
    providerId: Id,
    providerName: z.string(),
    providerType: ProviderType,
    ...Terms.shape,
    model: z.null(),
    provider: z.null(),
    ...Audit.shape,
  })
  .meta({ id: "ModelProvider" });

export type Link = z.output<typeof Link>;

export const LinkUpdate = Terms.partial().meta({
  id: "ModelProviderUpdate",
  example: { inputPrice: 2.5, outputPrice: 10, cacheRead: 1.25, cacheWrite: 0, rpsLimit: 0 },
});

export const NewLink = z.object({ modelId: Id, providerId: Id, ...LinkUpdate.shape }).meta({
  id: "NewModelProvider",
  example: {
    modelId: "019b7a3e-5c1d-7e42-9a6b-3f8d2c41e7a0",
    providerId: "019b7a3e-41f0-7b19-8c55-d0e6a97b12c4",
    inputPrice: 2.5,
    outputPrice: 10,
  },
});

export const Model = z
  .object({
    id: Id,
    name: z.string(),
    description: z.string().nullable(),
    ...limitFields,
    providers: z.array(Link).describe("Always empty. See `/api/model-providers`."),
    ...Audit.shape,
  })
  .meta({ id: "Model" });

export type Model = z.output<typeof Model>;

export const ModelInput = z
  .object({
    name: ModelName.describe("The provider's own id of the model."),
    description: keptText(1000),
    ...limitFields,
  })
  .refine(leavesRoomForInput, outputRule)
  .meta({
    id: "ModelInput",
    example: { name: "gpt-4o", maxContextWindowTokens: 128_000, maxOutputTokens: 16_384 },
  });

export const Provider = z
  .object({
    id: Id,
    name: z.string(),
    providerType: ProviderType,
    endpoint: z.string(),
    description: z.string().nullable(),
    authConfigs: z.array(
      z.object({
        id: Id,
        providerId: Id,
        authType: z.literal("ApiKey"),
        apiKey: z.string().nullable().describe("A mask. Send it back to keep the key."),
        envName: z.null(),
        enable: z.boolean(),
        provider: z.null(),
        ...Audit.shape,
      }),
    ),
    headers: z.record(z.string(), z.string()).describe("The values are masked."),
    models: z.array(Link).describe("The provider's links after a write. Empty on reads."),
    ...Audit.shape,
  })
  .meta({ id: "Provider" });

export type Provider = z.output<typeof Provider>;

export const ProviderInput = z
  .object({
    name: z.string().trim().min(1).max(64),
    providerType: ProviderType,
    endpoint: Endpoint,
    description: keptText(1000),
    authConfigs: z
      .array(
        z.object({
          authType: z.literal("ApiKey").optional(),
          apiKey: ApiKey.nullish(),
          enable: z.boolean().default(true),
        }),
      )
      .max(maxKeys)
      .nullish()
      .describe("All of the provider's keys. The first enabled one is used."),
    headers: Headers.nullish().describe("Sent with every request to the provider. Kept secret."),
    modelNames: z
      .array(z.string().trim().max(200))
      .max(maxModelsPerProvider)
      .transform((names) => [...new Set(names)].filter(Boolean))
      .nullish()
      .describe("All the models to link. Absent or null leaves the links as they are."),
    modelLimits: z
      .record(ModelName, ModelLimits)
      .nullish()
      .describe("The limits of models that do not exist yet, as discovery gives them."),
    ollamaContextWindows: z.record(ModelName, ContextWindow).nullish(),
  })
  .meta({
    id: "ProviderInput",
    example: {
      name: "OpenAI",
      providerType: "OpenAIResponses",
      endpoint: "https://api.openai.com/v1",
      authConfigs: [{ authType: "ApiKey", apiKey: "sk-your-key" }],
      modelNames: ["gpt-4o"],
    },
  });

export type ProviderInput = z.output<typeof ProviderInput>;

export const DiscoveryRequest = z
  .object({
    providerType: ProviderType,
    endpoint: Endpoint,
    apiKey: ApiKey.nullish().describe("A key, or the mask of one stored for this endpoint."),
    headers: Headers.nullish(),
    providerId: Id.nullish().describe("Whose stored key and headers stand in for those left out."),
  })
  .meta({
    id: "DiscoveryRequest",
    example: {
      providerType: "Anthropic",
      endpoint: "https://api.anthropic.com",
      apiKey: "sk-ant-your-key",
    },
  });

export type DiscoveryRequest = z.output<typeof DiscoveryRequest>;

export const Discovery = z
  .object({
    modelNames: z.array(z.string()),
    modelLimits: z.record(z.string(), ModelLimits),
    ollamaContextWindows: z.record(z.string(), z.int()).nullable(),
  })
  .meta({ id: "Discovery" });

export type Discovery = z.output<typeof Discovery>;
