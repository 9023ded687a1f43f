import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, beforeEach, expect } from "vitest";
import { type Gateway, startGateway } from "../support/gateway.ts";
import { newBrowser } from "./browser.ts";
import { client, startOidcProvider, startScriptedProvider } from "./identity-providers.ts";

export const rootSecret = "the root secret of the sign-in tests";

export let gateway: Gateway;
export let real: Awaited<ReturnType<typeof startOidcProvider>>;
export let scripted: Awaited<ReturnType<typeof startScriptedProvider>>;
export let providers: Record<string, object>;

/** Gives a test file a gateway with a login provider of each kind. */
export function useSignIn() {
  beforeAll(start);
  beforeEach(() => {
    real.account = person();
    scripted.script = { claims: person() };
  });
  afterAll(() => Promise.all([gateway?.stop(), real?.close(), scripted?.close()]));
}

async function start() {
  [real, scripted] = await Promise.all([startOidcProvider(), startScriptedProvider()]);

  const oauth2 = (base) => ({
    ...client,
    type: "OAuth2",
    issuer: scripted.url + base,
    authorizationEndpoint: `${scripted.url}${base}/authorize`,
    tokenEndpoint: `${scripted.url}${base}/token`,
  });
  const oidc = {
    ...client,
    authority: `${scripted.url}/oidc`,
    allow: ["domain:example.com", "sub:no-mail"],
  };

  providers = {
    real: {
      ...client,
      displayName: "Company",
      authority: `${real.url}/`,
      allow: ["domain:example.com"],
      admins: ["claim:groups=ops"],
    },
    oidc,
    trusting: { ...oidc, trustEmail: true },
    impostor: { ...oidc, authority: `${scripted.url}/impostor` },
    off: { enabled: false },
    tenants: {
      ...client,
      authority: `${scripted.url}/organizations/v2.0`,
      trustEmail: true,
      allow: ["claim:tid=ours", "claim:tid=partner", "domain:example.com"],
      admins: ["claim:roles=admin"],
    },
    github: {
      ...oauth2("/github"),
      userInfoEndpoint: `${scripted.url}/github/user`,
      scopes: ["read:user"],
      usePkce: true,
      subjectClaim: "id",
      displayNameClaim: "login",
      allow: ["sub:583231", "domain:example.com"],
    },
    jwt: {
      ...oauth2("/jwt"),
      clientAuthMethod: "Basic",
      identitySource: "AccessToken",
      accessTokenIssuer: `${scripted.url}/jwt`,
      accessTokenAudience: client.clientId,
      accessTokenJwksUri: `${scripted.url}/jwt/keys`,
      displayNameClaim: "profile.name",
      allow: ["*"],
    },
  };

  gateway = await startGateway({
    AGW_SECRET: rootSecret,
    AGW_LOGIN_PROVIDERS: JSON.stringify(providers),
  });
  real.register(`${gateway.url}/api/auth/oidc/callback/real`);
}

export const person = (fields = {}) => ({
  sub: randomUUID(),
  name: "Ada",
  email: "ada@example.com",
  email_verified: true,
  ...fields,
});
export const octocat = { id: 583231, login: "octocat", email: null };

export const failure = (category) => `${gateway.url}/login/?error=oidc-${category}`;

export async function sessionAfter(providerId) {
  const browser = newBrowser(gateway);
  expect(await browser.signIn(providerId)).toBe("/dashboard/");

  return browser.session();
}

export async function expectRefusal(providerId, category) {
  const browser = newBrowser(gateway);

  expect(await browser.signIn(providerId)).toBe(failure(category));
  expect(await browser.session()).toMatchObject({ authenticated: false });
}
