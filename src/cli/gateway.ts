// How a command reaches the gateway: the one at AGW_URL, else this folder's, else the last login's.
import { type Client, createClient } from "../client/index.ts";
import { credentialsPath, isServing, type LocalCredentials, readJsonFile } from "./data-folder.ts";
import { variable } from "./environment.ts";
import { CommandError } from "./failure.ts";
import { originOf } from "./login/address.ts";
import { withPassword } from "./login/keys.ts";
import { findLogin } from "./login/saved.ts";

type Gateway = Pick<LocalCredentials, "url"> & Partial<LocalCredentials>;

export async function connectWithKey(): Promise<Client & { url: string }> {
  const { url, key } = await findKey();

  return { ...createClient({ url, key }), url };
}

export async function findKey(): Promise<{ url: string; key: string }> {
  const { url, apiKey } = await findGateway();
  const key = variable("AGW_API_KEY") ?? apiKey;

  if (!key) {
    throw new CommandError(`Set AGW_API_KEY to an API key of ${url}, or run: agw login ${url}`);
  }
  if (!/^[!-~]+$/.test(key)) throw new CommandError("AGW_API_KEY has a character that no key has.");

  return { url, key };
}

/** For work that no API key may do. */
export async function withAdminLogin<Result>(
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  const { url, adminPassword } = await findGateway();
  const password = variable("AGW_ADMIN_PASSWORD") ?? adminPassword;
  if (!password) throw new CommandError(`Set AGW_ADMIN_PASSWORD to the password of ${url}.`);

  return withPassword(url, password, work);
}

/** A stored key or password goes only to the gateway that it came from. */
export async function findGateway(): Promise<Gateway> {
  const url = givenUrl();
  const local = await readJsonFile<LocalCredentials>(credentialsPath);

  if (local && (!url || url === local.url) && (await isServing(local))) return local;
  if (url) return (await findLogin(url)) ?? { url };

  // What was meant for a local gateway that has stopped must not reach another one.
  if (local) {
    throw new CommandError("This folder's gateway is not running. Run agw serve, or set AGW_URL.");
  }

  const login = await findLogin();
  if (login) return login;

  throw new CommandError("No gateway. Start one with agw serve, or sign in to one with agw login.");
}

function givenUrl(): string | undefined {
  const text = variable("AGW_URL");

  try {
    return text && originOf(text);
  } catch (cause) {
    throw new CommandError("AGW_URL cannot be used.", { cause });
  }
}
