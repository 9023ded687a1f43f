// Makes and revokes the API keys that the command keeps.
import { ApiError, type Client, createClient } from "../../client/index.ts";
import { randomSecret } from "../data-folder.ts";
import type { Login } from "./saved.ts";

/** The login ends with the work. */
export async function withPassword<Result>(
  url: string,
  password: string,
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  const client = createClient({ url });
  await client.post("/api/auth/login", { body: { password } });

  try {
    return await work(client);
  } finally {
    // If the gateway has gone, the work's own failure says more.
    await client.post("/api/auth/logout").catch(() => {});
  }
}

/** A key's name must be unique, also after a restore, so the label gets a random ending. */
export async function keyFromPassword(
  url: string,
  password: string,
  label: string,
): Promise<string> {
  const body = { name: `${label} ${randomSecret(3)}` };
  const { token } = await withPassword(url, password, (client) =>
    client.post("/api/auth/tokens", { body }),
  );

  return token;
}

/** A key that the gateway refuses has been revoked already. */
export async function revoke({ url, apiKey }: Login): Promise<void> {
  try {
    await createClient({ url, key: apiKey }).post("/api/auth/desktop/logout");
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
  }
}
