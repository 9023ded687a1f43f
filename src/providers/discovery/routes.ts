import { and, eq } from "drizzle-orm";
import { AgwException } from "../../platform/errors.ts";
import { createOutboundFetch } from "../../platform/outbound.ts";
import { found, owned } from "../../platform/ownership.ts";
import { route } from "../../platform/route.ts";
import type { Services } from "../../platform/services.ts";
import { connectionOf, type ProviderConnection } from "../connection.ts";
import { Discovery, DiscoveryRequest } from "../contracts.ts";
import { toEndpoint } from "../endpoint.ts";
import { limitsOf } from "../model-limits.ts";
import { isKeyMask, type ProviderSecrets, sealSecrets } from "../secrets.ts";
import { type ProviderType, providers } from "../tables.ts";
import { type ListedModel, listModelsOf } from "./model-lists.ts";
import { createReader } from "./reader.ts";

const discoverModels = route(
  {
    operationId: "discoverModels",
    method: "post",
    path: "/api/providers/discover-models",
    summary: "Ask a provider for its models and their limits",
    description: "Saves nothing. The result's fields fit the body that saves a provider.",
    access: "manage",
    body: DiscoveryRequest,
    data: Discovery,
    errors: [
      "InvalidUrl",
      "ResourceNotFound",
      "ProviderModelDiscoveryApiKeyRequired",
      "ProviderModelDiscoveryFailed",
    ],
  },
  async ({ caller, body, ...services }) => {
    const connection = await connectionFor(services, caller.userId, body);
    const read = createReader(createOutboundFetch(services.settings), connection);

    return toDiscovery(body.providerType, await listModelsOf[body.providerType](read));
  },
);

/** Stored secrets are used by the same rule as when the provider is saved. */
async function connectionFor(
  services: Services,
  ownerId: string,
  request: DiscoveryRequest,
): Promise<ProviderConnection> {
  const { settings, vault } = services;
  const { providerType, apiKey, headers } = request;

  const endpoint = toEndpoint(settings, providerType, request.endpoint);
  const authConfigs = apiKey ? [{ apiKey, enable: true }] : undefined;
  const stored = await findStored(services, ownerId, { ...request, endpoint });

  const secrets = await sealSecrets(vault, { endpoint, authConfigs, headers }, stored);
  const connection = await connectionOf(vault, { name: endpoint, providerType, ...secrets });

  // Some providers take their key in a header of their own.
  const hasSecret = connection.apiKey || Object.keys(connection.headers).length > 0;
  if (!hasSecret && providerType !== "OllamaNative") {
    throw new AgwException("ProviderModelDiscoveryApiKeyRequired", "apiKey: is required.");
  }

  return connection;
}

async function findStored(
  { database }: Services,
  ownerId: string,
  { providerId, apiKey, endpoint }: DiscoveryRequest,
): Promise<ProviderSecrets | undefined> {
  const all = database.select().from(providers);

  if (providerId) return found(await all.where(owned(providers, ownerId, providerId)), "provider");
  if (!isKeyMask(apiKey)) return undefined;

  const rows = await all.where(
    and(eq(providers.ownerId, ownerId), eq(providers.endpoint, endpoint)),
  );

  return rows.find(({ keys }) => keys.some(({ mask }) => mask === apiKey));
}

function toDiscovery(type: ProviderType, listed: ListedModel[]): Discovery {
  const sized = listed.flatMap(({ name, window, output }) =>
    window ? [{ name, window, limits: limitsOf(window, output) }] : [],
  );

  return {
    modelNames: [...new Set(listed.map(({ name }) => name))],
    modelLimits: Object.fromEntries(sized.map(({ name, limits }) => [name, limits])),
    ollamaContextWindows:
      type === "OllamaNative"
        ? Object.fromEntries(sized.map(({ name, window }) => [name, window]))
        : null,
  };
}

export const discoveryRoutes = [discoverModels];
