import { CommandError } from "../failure.ts";
import { findKey } from "../gateway.ts";
import { howToInstall } from "../runner/adapters.ts";
import { createChildren } from "../runner/children.ts";
import { isInstalled, type RunnerOptions, readRules } from "../runner/rules.ts";
import { workForGateway } from "../runner/runner.ts";
import { loadSeals } from "../runner/seals.ts";
import { oneLine } from "../terminal/text.ts";

export async function runRunner(options: RunnerOptions): Promise<void> {
  if (process.platform === "win32") {
    throw new CommandError("The runner needs process groups, which Windows lacks. Run it in WSL.");
  }

  const rules = await readRules(options);
  const gateway = await findKey();
  const children = createChildren(rules.workspace, gateway.key);
  const seals = await loadSeals();

  for (const agent of rules.agents) {
    if (isInstalled(agent, rules.workspace)) continue;
    report(`${agent.name} is not installed. ${howToInstall(agent)}`);
  }

  const stopper = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopper.abort());

  await workForGateway({ gateway, rules, children, seals, report }, stopper.signal);
}

function report(text: string): void {
  console.log(`${new Date().toLocaleTimeString("en-GB")} ${oneLine(text)}`);
}
