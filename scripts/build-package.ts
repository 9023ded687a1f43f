// Builds all that the package holds. npm runs this to pack it, and to install it from a git URL.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { buildConsole } from "../src/cli/console-build.ts";
import { packageRoot } from "../src/cli/wrangler.ts";
import { packGateway } from "./pack-gateway.ts";

runScript("build-client.js");

// A clone that only installs its dependencies runs the rest from the sources.
if (!process.env.SKIP_CONSOLE_BUILD) {
  runScript("build-cli.js");
  runScript("build-assets.js");
  await buildConsole();
  await packGateway();
}

function runScript(name: string): void {
  execFileSync(process.execPath, [join(packageRoot, "scripts", name)], { stdio: "inherit" });
}
