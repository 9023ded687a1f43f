/** The bindings of wrangler.toml. Variables are read through `readSettings`. */
export interface Env {
  DATABASE: D1Database;
  CONVERSATIONS: DurableObjectNamespace;
  HUBS: DurableObjectNamespace;
  JANITOR: DurableObjectNamespace;
  RUNNERS: DurableObjectNamespace;
  ASSETS: Fetcher;
  /** Only under the local start command: a network that has no private addresses. */
  PUBLIC_NETWORK?: Fetcher;
}

/**
 * The Durable Object of that name, as the interface that its class implements. Inner layers
 * declare the interface, so they can call an object without importing its class. Get a new stub
 * for each call: one that has thrown may stay broken.
 */
export function objectNamed<Api>(namespace: DurableObjectNamespace, name: string): Api {
  return namespace.getByName(name) as Api;
}
