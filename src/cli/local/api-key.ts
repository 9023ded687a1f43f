import { ApiError, createClient } from "../../client/index.ts";
import type { LocalCredentials } from "../data-folder.ts";
import { keyFromPassword } from "../login/keys.ts";

const wrongPassword = 4010004;

/** The stored key while it works, else a new one. Gives nothing if the password has been changed. */
export async function workingApiKey(credentials: LocalCredentials): Promise<string | undefined> {
  const { url, apiKey, adminPassword } = credentials;

  if (apiKey) {
    const { authenticated } = await createClient({ url, key: apiKey }).get("/api/auth/session");
    if (authenticated) return apiKey;
  }

  return keyFromPassword(url, adminPassword, "local").catch((error) => {
    if (error instanceof ApiError && error.code === wrongPassword) return undefined;
    throw error;
  });
}
