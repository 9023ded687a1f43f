import { z } from "zod";
import { AgwException } from "./errors.ts";
import type { Sealed, Vault } from "./vault.ts";

/** Headers or variables: readable names, encrypted values. */
export type SealedMap = Record<string, Sealed>;

/** What the API shows in place of a secret. Sent back, it means "unchanged". */
export const mask = "********";

/** Of two spellings of one header's name, a request would carry only one. */
export const distinctHeaderNames = z.refine<object>((headers) => {
  const names = Object.keys(headers).map((name) => name.toLowerCase());

  return new Set(names).size === names.length;
}, "a name appears twice");

/** Request headers that a user configures. A value may be the mask. */
export const HeaderMap = z
  .record(
    z
      .string()
      .trim()
      .regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header name"),
    z
      .string()
      .trim()
      .regex(/^[\t\x20-\x7e]*$/, "must be printable ASCII on one line"),
  )
  .check(distinctHeaderNames);

export function maskMap(map: SealedMap): Record<string, string> {
  return Object.fromEntries(Object.keys(map).map((name) => [name, mask]));
}

/**
 * Encrypts the values of `given`; a mask keeps the value in `stored`. Pass an empty `stored` when
 * the address that the secrets go to has changed, so that they cannot be sent elsewhere unseen.
 */
export function sealMap(
  vault: Vault,
  given: Record<string, string>,
  stored: SealedMap = {},
): Promise<SealedMap> {
  return mapValues(given, async (value, name) => {
    if (!value.includes(mask)) return vault.seal(value);

    // A form shows the mask, so a new value is easily typed beside it.
    if (value !== mask) {
      throw new AgwException("InvalidParam", `Enter the value of ${name} again, without the mask.`);
    }

    const kept = Object.hasOwn(stored, name) && stored[name];
    if (kept) return kept;

    throw new AgwException(
      "InvalidParam",
      `Enter the value of ${name} again: a mask keeps only a value stored for the same address.`,
    );
  });
}

/** The same for headers, whose names have no letter case. */
export function sealHeaders(
  vault: Vault,
  given: Record<string, string>,
  stored: SealedMap = {},
): Promise<SealedMap> {
  const spellings = new Map(Object.keys(given).map((name) => [name.toLowerCase(), name]));
  const respelled = Object.entries(stored).map(([name, value]) => [
    spellings.get(name.toLowerCase()) ?? name,
    value,
  ]);

  return sealMap(vault, given, { ...Object.fromEntries(respelled), ...stored });
}

export function openMap(vault: Vault, map: SealedMap): Promise<Record<string, string>> {
  return mapValues(map, (sealed) => vault.open(sealed));
}

async function mapValues<From, To>(
  map: Record<string, From>,
  convert: (value: From, name: string) => Promise<To>,
): Promise<Record<string, To>> {
  const entries = Object.entries(map).map(
    async ([name, value]) => [name, await convert(value, name)] as const,
  );

  return Object.fromEntries(await Promise.all(entries));
}
