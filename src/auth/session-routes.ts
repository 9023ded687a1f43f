import { eq } from "drizzle-orm";
import { z } from "zod";
import { administratorId, scopes } from "../platform/caller.ts";
import { apiMajorVersion } from "../platform/envelope.ts";
import { AgwException } from "../platform/errors.ts";
import { route } from "../platform/route.ts";
import { checkAdminPassword, setAdminPassword } from "./administrator.ts";
import { checkCsrfToken, issueCsrfToken } from "./csrf.ts";
import { beginLogin, endLogin } from "./logins.ts";
import { users } from "./tables.ts";

const Password = z.string().trim().max(256);

const getSession = route(
  {
    operationId: "getSession",
    method: "get",
    path: "/api/auth/session",
    summary: "Find out who is calling",
    access: "open",
    data: z
      .object({
        authenticated: z.boolean(),
        accessMode: z.enum(["cookie", "bearer", "anonymous"]),
        apiMajorVersion: z.literal(apiMajorVersion),
        userId: z.string().nullable(),
        displayName: z.string().nullable(),
        loginProvider: z.string().nullable(),
        isAdmin: z.boolean(),
        scope: z.enum(scopes).nullable(),
      })
      .meta({ id: "Session" }),
  },
  async ({ database, caller }) => {
    const [user] = caller
      ? await database.select().from(users).where(eq(users.id, caller.userId))
      : [];

    return {
      authenticated: caller !== undefined,
      accessMode: caller?.accessMode ?? "anonymous",
      apiMajorVersion,
      userId: caller?.userId ?? null,
      displayName: user?.displayName ?? null,
      loginProvider: user?.loginProvider ?? null,
      isAdmin: caller?.isAdmin ?? false,
      scope: caller?.scope ?? null,
    } as const;
  },
);

const getCsrfToken = route(
  {
    operationId: "getCsrfToken",
    method: "get",
    path: "/api/auth/antiforgery",
    summary: "Get a CSRF token",
    description:
      "Send it as `X-CSRF-TOKEN` to sign in, and with every write that uses the login cookie. " +
      "Get a new one after signing in or out.",
    access: "open",
    data: z.object({ requestToken: z.string() }),
  },
  async ({ context, vault, caller }) => ({
    requestToken: await issueCsrfToken(context, vault, caller),
  }),
);

const login = route(
  {
    operationId: "login",
    method: "post",
    path: "/api/auth/login",
    summary: "Sign in as the administrator",
    access: "open",
    body: z.object({ password: Password }).meta({ example: { password: "correct horse battery" } }),
    errors: ["InvalidAdminCredentials", "CsrfCheckFailed", "TooManyAuthenticationAttempts"],
  },
  async ({ context, caller, body, ...services }) => {
    await checkCsrfToken(context, services.vault, caller);
    await checkAdminPassword(context, services, body.password);
    await beginLogin(context, services.database, administratorId);
  },
);

const logout = route(
  {
    operationId: "logout",
    method: "post",
    path: "/api/auth/logout",
    summary: "End this login",
    access: "run",
  },
  ({ context, caller, ...services }) => endLogin(context, services, caller.userId),
);

const changePassword = route(
  {
    operationId: "changePassword",
    method: "put",
    path: "/api/auth/password",
    summary: "Change the administrator's password",
    description: "Ends every login of the administrator, this one included. API keys stay valid.",
    access: "login",
    body: z.object({ currentPassword: Password.nullish(), newPassword: Password.min(8) }).meta({
      example: { currentPassword: "correct horse battery", newPassword: "a new long one" },
    }),
    errors: ["InvalidAdminCredentials", "TooManyAuthenticationAttempts"],
  },
  async ({ context, caller, body, ...services }) => {
    if (caller.userId !== administratorId) {
      throw new AgwException(
        "InteractiveAdminRequired",
        "Only the built-in administrator has a password.",
      );
    }

    await checkAdminPassword(context, services, body.currentPassword ?? "");
    await setAdminPassword(services, body.newPassword);
  },
);

export const sessionRoutes = [getSession, getCsrfToken, login, logout, changePassword];
