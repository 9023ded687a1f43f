import { z } from "zod";
import { bind } from "./binding.ts";
import { AgwException } from "./errors.ts";
import { isJsonObject, parseJson } from "./json.ts";

/** One entry of `allow` or `admins`. */
export type Rule =
  | { kind: "anyone" }
  | { kind: "sub" | "email" | "domain"; value: string }
  | { kind: "claim"; name: string; value: string };

const ruleForms = "sub:ID, email:ADDRESS, domain:DOMAIN, claim:NAME=VALUE or *";

function parseRule(text: string): Rule | undefined {
  if (text === "*") return { kind: "anyone" };

  const [, label = "", value = ""] = /^(\w+)\s*:\s*(.+)$/.exec(text) ?? [];
  const kind = label.toLowerCase();

  if (kind === "sub") return { kind, value };
  if (kind === "email" && /^[^\s*]+@[^\s@*]+$/.test(value)) return { kind, value };
  if (kind === "domain" && /^@?[^\s@*]+$/.test(value)) {
    return { kind, value: value.replace("@", "") };
  }

  const [, name, wanted] = /^([^=]+?)\s*=\s*(.+)$/.exec(value) ?? [];

  return kind === "claim" && name && wanted ? { kind, name, value: wanted } : undefined;
}

const text = z.string().trim().min(1, "must not be blank");

const rules = z.array(
  text.transform(parseRule).pipe(z.custom<Rule>(Boolean, `must be ${ruleForms}`)),
);

/** Secrets and tokens travel to a provider, so only a developer's own machine may use HTTP. */
export function isProviderUrl(address: string, isDevelopment: boolean): boolean {
  const url = URL.parse(address);
  if (!url || url.username || url.password) return false;

  const isLoopback = /^http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/.test(url.origin);

  return url.protocol === "https:" || (isDevelopment && isLoopback);
}

// biome-ignore lint/nursery/useExplicitReturnType: the settings' types are inferred from these
function schemasFor(isDevelopment: boolean) {
  const url = text
    .max(512)
    .refine(
      (address) => isProviderUrl(address, isDevelopment) && !/[?#]/.test(address),
      "must be an HTTPS URL (or loopback HTTP, in Development) without user, query or fragment",
    );

  const common = z.strictObject({
    enabled: z.boolean().optional(),
    displayName: text.optional(),
    clientId: text,
    clientSecret: text,
    clientAuthMethod: z.enum(["Post", "Basic"]).optional(),
    scopes: z
      .union([z.array(text), z.string().transform((list) => list.match(/\S+/g) ?? [])])
      .default([]),
    allow: rules.min(1, `must name who may sign in, as ${ruleForms}`),
    admins: rules.default([]),
    trustEmail: z.boolean().default(false),
  });

  const oauth2 = common.extend({
    type: z.literal("OAuth2"),
    issuer: url,
    authorizationEndpoint: url,
    tokenEndpoint: url,
    usePkce: z.boolean().default(false),
    subjectClaim: text.default("sub"),
    displayNameClaim: text.default("name"),
    emailClaim: text.default("email"),
  });

  return {
    Oidc: common.extend({ type: z.literal("Oidc").default("Oidc"), authority: url }),
    UserInfo: oauth2.extend({
      identitySource: z.literal("UserInfo").default("UserInfo"),
      userInfoEndpoint: url,
    }),
    AccessToken: oauth2.extend({
      identitySource: z.literal("AccessToken"),
      accessTokenIssuer: text,
      accessTokenAudience: text,
      accessTokenJwksUri: url,
    }),
  };
}

type Schemas = ReturnType<typeof schemasFor>;

export type LoginProvider = z.output<Schemas[keyof Schemas]> & { id: string };

export const loginProviderTypes = ["Oidc", "OAuth2"] as const;

/** The enabled providers of `AGW_LOGIN_PROVIDERS`, sorted by id. */
export function parseLoginProviders(setting: unknown, isDevelopment: boolean): LoginProvider[] {
  if (setting === undefined) return [];

  const schemas = schemasFor(isDevelopment);
  const kinds = z.object({
    enabled: z.boolean().default(true),
    type: z.enum(loginProviderTypes).default("Oidc"),
    identitySource: z.enum(["UserInfo", "AccessToken"]).default("UserInfo"),
  });

  // Wrangler passes a variable that is written as a table on as an object.
  const byId = naming("AGW_LOGIN_PROVIDERS", () => {
    const value = typeof setting === "string" ? parseJson(setting, "It") : setting;
    if (isJsonObject(value) && Object.values(value).every(isJsonObject)) return value;

    throw new Error("It must be a JSON object that holds an object for each provider's id.");
  });

  return Object.keys(byId)
    .sort()
    .flatMap((id) =>
      naming(`AGW_LOGIN_PROVIDERS, provider "${id}"`, () => {
        if (id.length > 64 || !/^[a-z\d]+(-[a-z\d]+)*$/.test(id)) {
          throw new Error("An id is up to 64 lowercase letters, digits and single hyphens.");
        }

        const { enabled, type, identitySource } = bind(kinds, byId[id]);
        const schema = schemas[type === "Oidc" ? type : identitySource];

        return enabled ? [{ ...bind(schema, byId[id]), id }] : [];
      }),
    );
}

function naming<Value>(setting: string, parse: () => Value): Value {
  try {
    return parse();
  } catch (error) {
    const problem = error instanceof Error ? error.message.replace(/\bbody: /, "") : error;

    throw new AgwException("InvalidSetting", `Wrong setting. ${setting}: ${problem}`);
  }
}
