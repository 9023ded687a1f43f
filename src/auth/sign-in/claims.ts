import { isJsonObject } from "../../platform/json.ts";
import type { LoginProvider, Rule } from "../../platform/login-providers.ts";
import type { Profile } from "../accounts.ts";
import { LoginFailure } from "./failure.ts";

export type Claims = Record<string, unknown>;

/** Who the provider says has signed in. */
export interface Identity {
  issuer: string;
  subject: string | undefined;
  displayName: string | undefined;
  email: string | undefined;
  isEmailVerified: boolean;
  /** What `claim:` rules may look at. */
  claims: Claims;
}

/** A claim of that very name, which may be a URL, or else the one at that dotted path. */
function claimAt(claims: Claims, name: string): unknown {
  const path = Object.hasOwn(claims, name) ? [name] : name.split(".");

  return path.reduce<unknown>(
    (value, key) => (isJsonObject(value) ? value[key] : undefined),
    claims,
  );
}

/** A number too large to be read exactly is no text: two users' ids could become one. */
function asText(value: unknown): string | undefined {
  return typeof value === "string" || Number.isSafeInteger(value) ? String(value) : undefined;
}

export function textClaim(claims: Claims, name: string): string | undefined {
  return asText(claimAt(claims, name));
}

/** `trustEmail` stands in for a missing `email_verified`, and never overrules one. */
export function hasVerifiedEmail(claims: Claims, trustEmail: boolean): boolean {
  return String(claims.email_verified ?? trustEmail) === "true";
}

/** ASCII only: Unicode folds the Kelvin sign, for one, into a "k". */
function fold(text: string): string {
  return text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

export function matches(rule: Rule, identity: Identity): boolean {
  const email = fold((identity.isEmailVerified && identity.email) || "");

  switch (rule.kind) {
    case "anyone":
      return true;
    case "sub":
      return identity.subject === rule.value;
    case "email":
      return email === fold(rule.value);
    case "domain":
      return email.endsWith(`@${fold(rule.value)}`) && !isPersonalGoogleAccount(identity);
    case "claim":
      return [claimAt(identity.claims, rule.name)]
        .flat()
        .some(
          (value) => (typeof value === "boolean" ? String(value) : asText(value)) === rule.value,
        );
  }
}

/** Anyone can open one under their work address, and it stays "verified" after they leave. */
function isPersonalGoogleAccount({ issuer, claims }: Identity): boolean {
  return issuer === "https://accounts.google.com" && !claims.hd;
}

/** The user's account as the provider's rules make it. Throws if they may not have one. */
export function admit(provider: LoginProvider, identity: Identity): Profile {
  const { issuer, subject, displayName, email, isEmailVerified } = identity;

  if (!subject?.trim() || subject.length > 255 || issuer.length > 512) {
    throw new LoginFailure("invalid-token", "The provider gave no subject of 1 to 255 characters.");
  }

  const holdsFor = (rule: Rule): boolean => matches(rule, identity);

  if (!provider.allow.some(holdsFor)) {
    const address = email ? `a${isEmailVerified ? " verified" : "n unverified"}` : "no";

    throw new LoginFailure(
      "provisioning-failed",
      `No rule of \`allow\` matches sub:${subject}, who has ${address} e-mail address ` +
        `and the claims ${Object.keys(identity.claims).join(", ")}.`,
    );
  }

  return {
    issuer,
    subject,
    displayName: displayName?.trim().slice(0, 256).toWellFormed() || undefined,
    email: email && email.length <= 320 ? email : null,
    isAdmin: provider.admins.some(holdsFor),
    loginProvider: provider.id,
  };
}
