import type { Context } from "hono";
import { z } from "zod";
import { invalidField } from "../../platform/fields.ts";
import { type LoginProvider, loginProviderTypes } from "../../platform/login-providers.ts";
import { type AppEnv, route } from "../../platform/route.ts";
import type { Settings } from "../../platform/settings.ts";
import { randomToken } from "../credentials.ts";
import { failureLimit } from "../failure-limit.ts";
import { publicOriginOf } from "../origin.ts";
import { admit } from "./claims.ts";
import { completeLogin, failLogin, redirectTo } from "./completion.ts";
import { type Destination, DestinationQuery, destinationOf } from "./destination.ts";
import { LoginFailure } from "./failure.ts";
import { keepPending, takePending } from "./pending.ts";
import { protocolOf } from "./protocol.ts";

const callbackPath = "/api/auth/oidc/callback";

function findProvider({ loginProviders }: Settings, id: string): LoginProvider {
  const provider = loginProviders.find((candidate) => candidate.id === id);
  if (!provider) throw invalidField("providerId", "is not an enabled login provider");

  return provider;
}

function redirectUriOf(context: Context<AppEnv>, { id }: LoginProvider): string {
  return `${publicOriginOf(context)}${callbackPath}/${id}`;
}

/** These addresses hold codes and states. */
function keepPrivate(context: Context<AppEnv>): void {
  context.header("cache-control", "no-store");
  context.header("referrer-policy", "no-referrer");
}

const listProviders = route(
  {
    operationId: "listLoginProviders",
    method: "get",
    path: "/api/auth/oidc/providers",
    summary: "List the identity providers that users can sign in with",
    access: "open",
    data: z.array(
      z
        .object({ id: z.string(), displayName: z.string(), type: z.enum(loginProviderTypes) })
        .meta({ id: "LoginProvider" }),
    ),
  },
  async ({ settings }) =>
    settings.loginProviders.map(({ id, displayName = id, type }) => ({ id, displayName, type })),
);

const beginProviderLogin = route(
  {
    operationId: "beginProviderLogin",
    method: "get",
    path: "/api/auth/oidc/login",
    summary: "Sign in with an identity provider",
    description: "Open this in a browser.",
    access: "open",
    query: z.object({ providerId: z.string(), ...DestinationQuery.shape }),
    responses: { 302: { description: "To the provider, or to the client with an `error`." } },
    errors: ["OAuthReturnPathInvalid", "TooManyAuthenticationAttempts"],
  },
  async ({ context, query, ...services }) => {
    const provider = findProvider(services.settings, query.providerId);
    const destination = destinationOf(query);
    keepPrivate(context);

    // The cookie must be set on the callback's host. The mark ends the loop that a proxy makes,
    // behind which no request seems to have come to the public origin.
    const { origin, pathname, search, searchParams } = new URL(context.req.url);
    if (origin !== publicOriginOf(context) && !searchParams.has("moved")) {
      return redirectTo(`${publicOriginOf(context)}${pathname}${search}&moved=1`);
    }

    await (await failureLimit(context, services, provider.type)).check();

    const attempt = {
      redirectUri: redirectUriOf(context, provider),
      state: randomToken(),
      nonce: randomToken(),
      verifier: randomToken(),
    };

    try {
      const protocol = await protocolOf(provider, services.settings);
      await keepPending(context, services.vault, { ...attempt, destination });

      return redirectTo(await protocol.authorizationUrl(attempt));
    } catch (error) {
      if (!(error instanceof LoginFailure)) throw error;

      return failLogin(context, error, provider.id, destination);
    }
  },
);

const finishProviderLogin = route(
  {
    operationId: "finishProviderLogin",
    method: "get",
    path: `${callbackPath}/{providerId}`,
    summary: "Where an identity provider sends the browser back to",
    access: "open",
    params: z.object({ providerId: z.string() }),
    responses: {
      200: {
        description: "With `loopbackPort`: a page that asks the user.",
        content: { "text/html": { schema: z.string() } },
      },
      302: { description: "To the client: signed in, with a `code`, or with an `error`." },
    },
    errors: ["TooManyAuthenticationAttempts"],
  },
  async ({ context, params, ...services }) => {
    const provider = findProvider(services.settings, params.providerId);
    const limit = await failureLimit(context, services, provider.type);
    let destination: Destination | undefined;

    keepPrivate(context);
    await limit.check();

    try {
      const pending = await takePending(context, services.vault, redirectUriOf(context, provider));
      destination = pending.destination;

      const protocol = await protocolOf(provider, services.settings);
      const identity = await protocol.identify(pending, new URL(context.req.url).searchParams);

      return await completeLogin(context, services, admit(provider, identity), destination);
    } catch (error) {
      if (!(error instanceof LoginFailure)) throw error;

      // Else any page could lock its visitors out, with five images that point here.
      const isNavigation = (context.req.header("sec-fetch-dest") ?? "document") === "document";
      if (error.isSuspect && isNavigation) await limit.settle(true);

      return failLogin(context, error, provider.id, destination);
    }
  },
);

export const signInRoutes = [listProviders, beginProviderLogin, finishProviderLogin];
