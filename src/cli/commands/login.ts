import { hostname } from "node:os";
import { isatty } from "node:tty";
import { createClient } from "../../client/index.ts";
import { variable } from "../environment.ts";
import { CommandError } from "../failure.ts";
import { findGateway } from "../gateway.ts";
import { originOf } from "../login/address.ts";
import { keyFromBrowser } from "../login/browser.ts";
import { keyFromPassword, revoke } from "../login/keys.ts";
import { findLogin, loginsPath, saveLogin } from "../login/saved.ts";
import { findByName } from "../names.ts";
import { askPassword, askText, chooseOne } from "../terminal/prompts.ts";
import { canAsk, readStandardInput } from "../terminal/streams.ts";
import { oneLine } from "../terminal/text.ts";

export interface LoginOptions {
  provider?: string;
  admin?: boolean;
  browser: boolean;
}

export async function login(given: string | undefined, options: LoginOptions): Promise<void> {
  const url = originOf(given ?? (await usualAddress()));
  const last = await findLogin(url);
  const providerId = await chooseProvider(url, options);

  const apiKey = providerId
    ? await keyFromBrowser(url, providerId, { opensBrowser: options.browser })
    : await keyFromPassword(url, await readPassword(url), `agw on ${hostname().slice(0, 40)}`);

  await saveLogin({ url, apiKey });
  if (last) await revoke(last).catch(() => console.error("The earlier key could not be revoked."));

  const { displayName } = await createClient({ url, key: apiKey }).get("/api/auth/session");
  console.log(
    `Signed in to ${url} as ${oneLine(displayName ?? "")}.\nThe key is in ${loginsPath}.`,
  );

  await warnIfOutranked(url);
}

async function usualAddress(): Promise<string> {
  const known = variable("AGW_URL") ?? (await findLogin())?.url;
  if (known) return known;
  if (canAsk()) return askText("The gateway's address");

  throw new CommandError("Name the gateway: agw login https://agents.example.com");
}

/** Gives nothing for the administrator's password. */
async function chooseProvider(url: string, options: LoginOptions): Promise<string | undefined> {
  const listed = await createClient({ url }).get("/api/auth/oidc/providers");
  const providers = listed.map((provider) => ({ ...provider, name: provider.id }));

  if (options.admin) return undefined;
  if (options.provider) return findByName(providers, options.provider, "identity provider").id;
  if (providers.length <= 1) return providers[0]?.id;

  if (!canAsk()) {
    const ids = providers.map(({ id }) => id).join(", ");
    throw new CommandError(`Add --admin, or --provider with one of: ${ids}.`);
  }

  return chooseOne("Sign in with", [
    ...providers.map(({ id, displayName }) => ({ value: id, label: displayName })),
    { value: undefined, label: "The administrator's password" },
  ]);
}

/** Never an argument, which other users of the machine could see. */
async function readPassword(url: string): Promise<string> {
  const password =
    variable("AGW_ADMIN_PASSWORD") ??
    (await (isatty(0)
      ? askPassword(`The administrator's password at ${url}`)
      : readStandardInput()));

  if (password.trim()) return password;

  throw new CommandError("Give the administrator's password on stdin, or in AGW_ADMIN_PASSWORD.");
}

async function warnIfOutranked(url: string): Promise<void> {
  const used = await findGateway().catch(() => undefined);

  if (variable("AGW_API_KEY")) console.error("Unset AGW_API_KEY, which is used in its place.");
  else if (used?.url !== url) console.error(`To use it from here, set AGW_URL=${url}`);
}
