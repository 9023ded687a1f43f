import type { ServerContext } from "@modelcontextprotocol/server";

const textIntervalMs = 1000;

/** Clients give up on a call after 60 s without progress, so a silent turn reports too. */
const heartbeatMs = 10_000;

const maxMessageLength = 120;

export interface Progress {
  announce(message: string): void;
  /** The end of this text is reported, though not more often than a person could read it. */
  show(text: string): void;
  stop(): void;
}

/** Reports nothing unless the client has asked for it. */
export function startProgress({ _meta, notify }: ServerContext["mcpReq"]): Progress {
  const progressToken = _meta?.progressToken;
  const heartbeat = setInterval(() => announce(message), heartbeatMs);
  let progress = 0;
  let message = "Working";
  let shownAt = 0;

  function announce(text: string): void {
    message = text.slice(-maxMessageLength).toWellFormed();
    if (progressToken === undefined) return;

    const params = { progressToken, progress: ++progress, message };

    // A client that has hung up misses nothing.
    notify({ method: "notifications/progress", params }).catch(() => {});
  }

  function show(text: string): void {
    if (Date.now() - shownAt < textIntervalMs) return;

    shownAt = Date.now();
    announce(text);
  }

  // The first report also sends the response's headers.
  announce(message);

  return { announce, show, stop: () => clearInterval(heartbeat) };
}
