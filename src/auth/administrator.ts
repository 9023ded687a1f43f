import { eq } from "drizzle-orm";
import type { Context } from "hono";
import { administratorId } from "../platform/caller.ts";
import { AgwException } from "../platform/errors.ts";
import type { AppEnv } from "../platform/route.ts";
import type { Services } from "../platform/services.ts";
import { requireSecrets } from "../platform/settings.ts";
import { now } from "../platform/time.ts";
import { insertBuiltInProjects } from "../projects/built-in.ts";
import { failureLimit } from "./failure-limit.ts";
import { hashPassword, matchesHash } from "./passwords.ts";
import { revoke } from "./revocation.ts";
import { credentials, users } from "./tables.ts";

const isAdministrator = eq(users.id, administratorId);
const isLogin = eq(credentials.kind, "login");

/** Wrong passwords count against the client's address, wherever they are typed. */
export async function checkAdminPassword(
  context: Context<AppEnv>,
  services: Services,
  password: string,
): Promise<void> {
  const limit = await failureLimit(context, services, "password");
  await limit.check();

  const isWrong = !(await matchesHash(password, await currentPasswordHash(services)));
  await limit.settle(isWrong);

  if (isWrong) throw new AgwException("InvalidAdminCredentials", "The password is wrong.");
}

export async function setAdminPassword(services: Services, password: string): Promise<void> {
  const passwordHash = await hashPassword(password);
  const change = services.database.update(users).set({ passwordHash }).where(isAdministrator);

  await revoke(services, administratorId, isLogin, change);
}

/** Creates the administrator on first use, and resets the password when its setting is new. */
async function currentPasswordHash(services: Services): Promise<string | null> {
  const { database, settings } = services;
  const { adminPassword } = requireSecrets(settings);

  const [stored] = await database.select().from(users).where(isAdministrator);
  if (stored && (await matchesHash(adminPassword, stored.passwordSettingHash))) {
    return stored.passwordHash;
  }

  const passwordHash = await hashPassword(adminPassword);
  const hashes = { passwordHash, passwordSettingHash: passwordHash };

  const upsert = database
    .insert(users)
    .values({
      id: administratorId,
      displayName: "admin",
      isAdmin: true,
      createTime: now(),
      ...hashes,
    })
    .onConflictDoUpdate({ target: users.id, set: hashes });

  if (stored) await revoke(services, administratorId, isLogin, upsert);
  else await database.batch([upsert, insertBuiltInProjects(database, administratorId)]);

  return passwordHash;
}
