import { decodeJwt } from "jose";
import * as oauth from "oauth4webapi";
import { isJsonObject } from "../../platform/json.ts";
import type { LoginProvider } from "../../platform/login-providers.ts";
import { type Claims, hasVerifiedEmail, type Identity, textClaim } from "./claims.ts";
import {
  authorizationUrl,
  clockToleranceSeconds,
  errorCodeOf,
  type Protocol,
  redeemCode,
  verifyJwt,
} from "./code-flow.ts";
import { discover, type Metadata, tenantPlaceholder } from "./discovery.ts";
import { asLoginFailure, LoginFailure } from "./failure.ts";
import type { ProviderCalls } from "./provider-calls.ts";

export async function oidcProtocol(
  provider: LoginProvider & { type: "Oidc" },
  calls: ProviderCalls,
): Promise<Protocol> {
  const server = await discover(calls, provider.authority);
  const flow = { provider, server, usePkce: true, calls };
  const scope = [...new Set(["openid", "profile", "email", ...provider.scopes])].join(" ");
  const hasManyTenants = server.issuer.includes(tenantPlaceholder);

  return {
    authorizationUrl: (attempt) => authorizationUrl(flow, attempt, { scope, nonce: attempt.nonce }),

    async identify(attempt, answer): Promise<Identity> {
      const response = await redeemCode(flow, attempt, answer);
      const issuer = hasManyTenants ? await tenantIssuer(server, response.clone()) : server.issuer;
      const tokens = await readTokens({ ...server, issuer }, provider, response, attempt.nonce);

      const signed = await verifyJwt(calls, tokens.id_token ?? "", server.jwks_uri, {
        issuer,
        audience: provider.clientId,
      });

      const profile = await readUserInfo(calls, server, tokens.access_token, signed.sub);
      const claims = withProfile(signed, profile);

      // Anyone can open a tenant, and give its users any address, role or group.
      const { tid, oid } = claims;

      return {
        issuer,
        subject: signed.sub,
        displayName: textClaim(claims, "name") ?? textClaim(claims, "preferred_username"),
        email: textClaim(claims, "email"),
        isEmailVerified: !hasManyTenants && hasVerifiedEmail(claims, provider.trustEmail),
        claims: hasManyTenants ? { tid, oid } : claims,
      };
    },
  };
}

/** A provider may keep any of the profile out of the ID token, as Okta does with groups. */
function withProfile(signed: Claims, profile: Claims): Claims {
  const { email_verified: _, ...unverified } = profile;
  const isOfOtherAddress = signed.email && signed.email !== profile.email;

  return { ...(isOfOtherAddress ? unverified : profile), ...signed };
}

/** The issuer that the ID token must have. The token is checked, tenant and all, afterwards. */
async function tenantIssuer({ issuer }: Metadata, response: Response): Promise<string> {
  try {
    const { tid } = decodeJwt((await response.json<{ id_token: string }>()).id_token);

    return issuer.replace(tenantPlaceholder, encodeURIComponent(String(tid)));
  } catch {
    return issuer;
  }
}

/** Checks the ID token's claims, but not its signature. */
async function readTokens(
  server: Metadata,
  { clientId }: LoginProvider,
  response: Response,
  expectedNonce: string,
): Promise<oauth.TokenEndpointResponse> {
  const client = { client_id: clientId, [oauth.clockTolerance]: clockToleranceSeconds };

  try {
    return await oauth.processAuthorizationCodeResponse(server, client, response, {
      expectedNonce,
    });
  } catch (error) {
    if (!response.ok) {
      const code = error instanceof oauth.ResponseBodyError ? error.error : undefined;

      throw new LoginFailure(
        "protocol-rejected",
        `The token endpoint answered ${response.status} with ${errorCodeOf(code)}.`,
      );
    }

    const isAboutNonce = error instanceof Error && error.message.includes('"nonce"');

    throw asLoginFailure(isAboutNonce ? "invalid-nonce" : "invalid-token", error);
  }
}

/** A provider that refuses the call has nothing to add. Its ID token still stands. */
async function readUserInfo(
  calls: ProviderCalls,
  { userinfo_endpoint: url }: Metadata,
  accessToken: string,
  subject: string | undefined,
): Promise<Claims> {
  const claims = url && (await calls.getJson(url, accessToken).catch(() => undefined));

  return isJsonObject(claims) && claims.sub === subject ? claims : {};
}
