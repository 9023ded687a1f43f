import { variable } from "../environment.ts";
import { CommandError } from "../failure.ts";
import { originOf } from "../login/address.ts";
import { revoke } from "../login/keys.ts";
import { findLogin, forgetLogin } from "../login/saved.ts";

export async function logout(given = variable("AGW_URL")): Promise<void> {
  const url = given === undefined ? undefined : originOf(given);
  const login = await findLogin(url);
  if (!login) return console.log(`You are not signed in${url ? ` to ${url}` : ""}.`);

  await forgetLogin(login);
  await revoke(login).catch((cause) => {
    const problem = `The key is gone from this machine, but ${login.url} could not revoke it.`;

    throw new CommandError(`${problem} Revoke it in the console.`, { cause });
  });

  console.log(`Signed out of ${login.url}.`);

  const remaining = await findLogin();
  if (remaining) console.log(`Your latest login is now the one at ${remaining.url}.`);
}
