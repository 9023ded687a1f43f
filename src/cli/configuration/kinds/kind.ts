import type { Client, ifUnchanged } from "../../../client/index.ts";
import { firstNames } from "../../terminal/text.ts";
import type { Mistake } from "../file.ts";
import type { Section } from "../format.ts";
import type { Inventory } from "../inventory.ts";

/** A record of the gateway, in the file's terms. Its secrets are masks. */
export interface Stored<Entry> {
  /** As it was when the plan was made. */
  record: Parameters<typeof ifUnchanged>[0];
  name: string;
  entry: Entry;
  isBuiltIn?: boolean;
}

export interface Saving<Entry> {
  client: Client;
  inventory: Inventory;
  name: string;
  entry: Entry;
  /** Nothing, if it is new. */
  stored: Stored<Entry> | undefined;
}

/** The names that an entry may refer to, once the whole file is applied. */
export type Known = Record<"models" | "mcpServers" | "skills" | "tools", Map<string, number>>;

/** All that sets one section of the file apart from the others. */
export interface Kind<Entry = Record<string, unknown>> {
  section: Section;
  noun: string;
  /** What else goes when one is deleted. */
  deletionNote?: string;
  /** Begins the names of the variables that an export refers to. */
  variablePrefix: string;
  /** Fields that hold a secret, or a mapping of secrets. */
  secretFields: string[];
  /** The field that says where the secrets are sent. */
  addressField?: string;
  /** The file's name for each field of the API that has another one. */
  fieldNames: Record<string, string>;

  /** The value of each field that has a default. A new entry needs all the others. */
  defaults(name: string): Partial<Entry>;
  stored(inventory: Inventory): Stored<Entry>[];
  /** The address as the gateway will store it. */
  respell?(address: URL, stored: unknown): string;
  /** Paths are within the entry. */
  check(entry: Entry, known: Known, stored: Entry | undefined): Mistake[];
  save(saving: Saving<Entry>): Promise<void>;
  remove(client: Client, id: string): Promise<unknown>;
}

/** Thrown by `save` when an entry is saved, but a further part of it, such as a model, is not. */
export class PartFailure extends Error {
  readonly path: Mistake["path"];

  constructor(path: Mistake["path"], cause: unknown) {
    super("A part of an entry could not be saved.", { cause });
    this.path = path;
  }
}

export function failingAsPart(...path: Mistake["path"]): (error: unknown) => never {
  return (error) => {
    throw new PartFailure(path, error);
  };
}

export function requireFields(entry: object, fields: string[]): Mistake[] {
  return fields
    .filter((field) => !Reflect.get(entry, field))
    .map((field) => ({ path: [field], problem: "is required." }));
}

/** `counts` tells how many records have each name. */
export function requireKnown(
  path: Mistake["path"],
  name: string,
  counts: Map<string, number>,
): Mistake[] {
  const count = counts.get(name);
  if (count === 1) return [];
  if (count) return [{ path, problem: `the gateway has several named ${name}. Rename one there.` }];

  const choice = firstNames([...counts.keys()]) || "none";

  return [{ path, problem: `there is no ${name}. To choose from: ${choice}.` }];
}
