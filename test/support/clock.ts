import { startGateway, withEntry } from "./gateway.ts";

/** The Worker and its objects share one isolate, and so this clock. Alarms keep the real time. */
const entry = `
  import worker from "./worker.js";
  export * from "./worker.js";

  const [realNow, realTimeout] = [Date.now, setTimeout];
  let offset = 0;

  Date.now = () => realNow() + offset;

  // One request cannot fire another's timer, so each long one watches the clock.
  globalThis.setTimeout = (fire, delay, ...values) => {
    if (!(delay >= 60_000)) return realTimeout(fire, delay, ...values);

    const due = Date.now() + delay;
    const timer = setInterval(() => {
      if (Date.now() < due) return;

      clearInterval(timer);
      fire(...values);
    }, 50);

    return timer;
  };

  export default {
    fetch(request, ...rest) {
      const [, seconds] = request.url.split("/move-clock/");
      if (!seconds) return worker.fetch(request, ...rest);

      offset += seconds * 1000;
      return new Response();
    },
  };
`;

/** A gateway whose `Date.now`, and whose timers of a minute or more, a test can move. */
export async function startGatewayWithClock(settings = {}) {
  const gateway = await startGateway(settings, withEntry(entry));

  return Object.assign(gateway, {
    moveClock: (seconds) => fetch(`${gateway.url}/move-clock/${seconds}`),
  });
}
