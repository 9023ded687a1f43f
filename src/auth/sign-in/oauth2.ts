import { isJsonObject } from "../../platform/json.ts";
import type { LoginProvider } from "../../platform/login-providers.ts";
import { hasVerifiedEmail, type Identity, textClaim } from "./claims.ts";
import {
  authorizationUrl,
  errorCodeOf,
  type Protocol,
  redeemCode,
  verifyJwt,
} from "./code-flow.ts";
import { LoginFailure } from "./failure.ts";
import type { ProviderCalls } from "./provider-calls.ts";

export function oauth2Protocol(
  provider: LoginProvider & { type: "OAuth2" },
  calls: ProviderCalls,
): Protocol {
  const { issuer, usePkce } = provider;
  const server = {
    issuer,
    authorization_endpoint: provider.authorizationEndpoint,
    token_endpoint: provider.tokenEndpoint,
  };
  const flow = { provider, server, usePkce, calls };

  return {
    authorizationUrl: (attempt) =>
      authorizationUrl(flow, attempt, { scope: provider.scopes.join(" ") }),

    async identify(attempt, answer): Promise<Identity> {
      // `issuer` is only our name for these users. The callback's path tells providers apart.
      answer.delete("iss");

      const accessToken = await readAccessToken(await redeemCode(flow, attempt, answer));

      const claims =
        provider.identitySource === "UserInfo"
          ? await calls.getJson(provider.userInfoEndpoint, accessToken)
          : await verifyJwt(calls, accessToken, provider.accessTokenJwksUri, {
              issuer: provider.accessTokenIssuer,
              audience: provider.accessTokenAudience,
            });

      return {
        issuer,
        subject: textClaim(claims, provider.subjectClaim),
        displayName: textClaim(claims, provider.displayNameClaim),
        email: textClaim(claims, provider.emailClaim),
        isEmailVerified: hasVerifiedEmail(claims, provider.trustEmail),
        claims,
      };
    },
  };
}

/** Plain OAuth2 servers may answer with a form, omit `token_type`, or refuse with status 200. */
async function readAccessToken(response: Response): Promise<string> {
  const text = await response.clone().text();
  const body = await response.json().catch(() => Object.fromEntries(new URLSearchParams(text)));
  const { access_token: token, error } = isJsonObject(body) ? body : {};

  if (response.ok && typeof token === "string" && token) return token;

  throw new LoginFailure(
    "protocol-validation-failed",
    `The token endpoint answered ${response.status} with ${errorCodeOf(error)}, and no token.`,
  );
}
