// The names by which a model, and so a policy, knows a tool.

export const maxToolNameLength = 64;

/** The nearest name that every provider accepts. */
export function toToolName(name: string): string {
  const plain = name.replaceAll(/[^\w-]/g, "_");

  return (/^[a-z_]/i.test(plain) ? plain : `_${plain}`).slice(0, maxToolNameLength);
}

/** The name of a tool whose own is taken by one of another group. */
export function qualifiedName(group: string, name: string): string {
  return toToolName(`${group.slice(0, 20)}_${name}`);
}
