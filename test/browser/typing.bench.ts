// `npm run bench:console`: how typing fares under a long reply.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { median, percentile } from "../../bench/harness/statistics.ts";
import { button, field, say, useConsole } from "./console.ts";

const context = useConsole();

const paragraph =
  "Some **bold** words, a [link](https://example.com) and `code`, in a sentence. ".repeat(4);
const section = `## Heading\n\n${paragraph}\n\n- one\n- two\n\n\`\`\`ts\nconst answer = compute(6, 7);\n\`\`\`\n\n`;

const longReplies = {
  "nothing (idle)": "",
  "prose, lists and code": section.repeat(100),
  "one code block": `\`\`\`ts\n${"const answer = compute(6, 7); // why\n".repeat(1100)}`,
  "one list": "- some **words** in an item, 12,345\n".repeat(500),
  "one table": `| a | b | c |\n| - | - | - |\n${"| some **cell** | another cell | 12,345 |\n".repeat(500)}`,
};

/** Gives a reader of the page's main-thread CPU time in ms. */
async function meterCpu(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });

  return async () => {
    const { metrics } = await session.send("Performance.getMetrics");

    return metrics.find(({ name }) => name === "ThreadTime").value * 1000;
  };
}

test.for(Object.keys(longReplies))("typing while %s streams", async (name) => {
  const reply = longReplies[name];
  const steps = 350;
  let isStreaming = true;

  async function* deltas() {
    for (let step = 0; step < steps; step++) {
      yield reply.slice((reply.length * step) / steps, (reply.length * (step + 1)) / steps) || " ";
      await sleep(20);
    }
    isStreaming = false;
  }

  context.provider.script({ text: deltas() });
  const page = await context.openChat();
  await say(page, "Write");
  await button(page, "Stop").waitFor();
  await field(page, "Message").evaluate(recordKeyDelays);

  const cpuMs = await meterCpu(page);
  const [cpuBefore, start] = [await cpuMs(), performance.now()];
  while (isStreaming) await page.keyboard.type("word ", { delay: 60 });

  const busy = ((await cpuMs()) - cpuBefore) / (performance.now() - start);
  const delays = await page.evaluate(() => window.keyDelays);
  console.table([
    {
      name,
      characters: reply.length,
      keys: delays.length,
      "median ms": Math.round(median(delays)),
      "p95 ms": Math.round(percentile(delays, 0.95)),
      "main thread busy %": Math.round(busy * 100),
    },
  ]);
  expect(await field(page, "Message").inputValue()).toHaveLength(delays.length);
});

/** From each key press to the end of the next frame. */
function recordKeyDelays(box) {
  window.keyDelays = [];

  box.addEventListener("keydown", ({ timeStamp }) => {
    const place = window.keyDelays.push(0) - 1;

    requestAnimationFrame(() =>
      setTimeout(() => window.keyDelays.splice(place, 1, performance.now() - timeStamp)),
    );
  });
}
