import { z } from "zod";
import { KiB } from "../../platform/bytes.ts";
import { atMostBytes } from "../../platform/fields.ts";
import { distinctHeaderNames, HeaderMap, mask } from "../../platform/secret-maps.ts";

const maxOrigins = 8;
const maxHeaderBytes = 16 * KiB;

/** The transports over which the gateway calls other agents. A Worker has no gRPC. */
export const protocolBindings = ["JSONRPC", "HTTP+JSON"] as const;

const Address = z.string().trim().min(1).max(2048);

const Credential = z.object({
  origin: Address.describe("The headers go to this origin and to no other."),
  headers: z
    .record(
      HeaderMap.keyType,
      HeaderMap.valueType.nullable().transform((value) => value ?? mask),
    )
    .check(distinctHeaderNames, atMostBytes(maxHeaderBytes))
    .describe("Null, or the mask, keeps the value that is stored for the same origin."),
});

export const EndpointSettings = z
  .object({
    cardUrl: Address.describe("The agent's card, or the address under which it is well-known."),
    credentials: z
      .array(Credential)
      .max(maxOrigins)
      .nullish()
      .describe("If left out, the stored ones stay."),
  })
  .meta({ id: "A2aEndpointSettings" });

export type EndpointSettings = z.output<typeof EndpointSettings>;

const Card = z.record(z.string(), z.unknown()).describe("As the remote agent serves it.");

const chosenInterface = {
  interfaceUrl: z.string(),
  protocolBinding: z.enum(protocolBindings),
  protocolVersion: z.enum(["1.0", "0.3"]),
  streaming: z.boolean(),
};

export const CardPreview = z
  .object({ card: Card, ...chosenInterface })
  .meta({ id: "A2aCardPreview" });

export type CardPreview = z.output<typeof CardPreview>;

export const Endpoint = z
  .object({
    cardUrl: z.string(),
    credentialHeaderNames: z.array(z.object({ origin: z.string(), names: z.array(z.string()) })),
    ...chosenInterface,
    extra: z.object({ card: Card, cardFetchedAt: z.iso.datetime() }),
  })
  .meta({ id: "A2aEndpoint" });

export type Endpoint = z.output<typeof Endpoint>;
