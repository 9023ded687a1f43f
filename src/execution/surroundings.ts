import type { Queue } from "../platform/queue.ts";
import type { Host } from "./host.ts";
import { Store } from "./storage/store.ts";
import { Watchdog } from "./watchdog.ts";

/** What a conversation shares with its open turn. It is loaded anew when the storage is replaced. */
export interface Surroundings {
  host: Host;
  store: Store;
  watchdog: Watchdog;
  /** Orders everything that writes to the index, and so the starts and ends of turns. */
  inOrder: Queue;
}

export function loadSurroundings(host: Host, inOrder: Queue): Surroundings {
  const store = new Store(host.sql);

  return { host, store, watchdog: new Watchdog(host, store), inOrder };
}
