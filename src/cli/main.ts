#!/usr/bin/env node
// Each command is loaded only when it runs, so that none pays for another's libraries.
import { Command, Option } from "commander";
import { version } from "../../package.json";
import { Cancelled, describeFailure } from "./failure.ts";
import { tolerateClosedPipes } from "./terminal/streams.ts";

const program = new Command("agw")
  .description("Run agents, and the gateway that they run on.")
  .version(version)
  .helpCommand(false)
  .showHelpAfterError("(--help shows the usage)");

const project = new Option("-p, --project <name>", "the project, in place of the built-in one");
const plan = new Option("--plan", "let the agent only plan, and change nothing");
const permissions = new Option("--permissions <mode>", "when a tool needs your approval").choices([
  "ask",
  "same-arguments",
  "full",
]);

program.commandsGroup("Talk to agents:");

program
  .command("run")
  .description("run one turn, and print the answer")
  .argument("<agent>", "its name or id")
  .argument("[prompt...]", "what is piped in is added to it")
  .option("-f, --file <path>", "attach an image, a PDF or a text file; may be repeated", collect)
  .addOption(new Option("-c, --conversation <id>", "go on with this one").conflicts("project"))
  .addOption(project)
  .addOption(permissions)
  .addOption(plan)
  .option("--json", "print the answer with its status, ids and usage")
  .action(async (agent, words, options) =>
    (await import("./commands/run.ts")).run(agent, words, options),
  );

program
  .command("chat [agent]")
  .description("talk to an agent, and answer its requests")
  .addOption(project)
  .addOption(permissions)
  .addOption(plan)
  .action(async (agent, options) => (await import("./commands/chat.ts")).chat(agent, options));

program
  .command("attach")
  .description("go back to a conversation, mid-turn too")
  .argument("[conversation]", "its id, or words of its title; by default the last one")
  .addOption(permissions)
  .action(async (which, options) => (await import("./commands/attach.ts")).attach(which, options));

program
  .command("agents")
  .description("list the agents that you can run")
  .option("--json", "print all their fields")
  .action(async (options) => (await import("./commands/agents.ts")).agents(options));

program
  .command("conversations [words...]")
  .description("list or search your conversations")
  .option("-p, --project <name>", "only those of this project")
  .option("-n, --limit <count>", "how many to list", "20")
  .option("--json", "print all their fields")
  .action(async (words, options) =>
    (await import("./commands/conversations.ts")).conversations(words, options),
  );

program.commandsGroup("Let agents work on this machine:");

program
  .command("runner")
  .description("run coding agents and MCP servers here, for your own turns")
  .requiredOption("--workspace <dir>", "the folder in which they work")
  .option("--agent <name>", "claude-code, codex, pi or NAME=COMMAND; may be repeated", collect)
  .option("--mcp <name=command>", "a stdio MCP server; may be repeated", collect)
  .option("--config <file>", "a JSON file with more agents and MCP servers")
  .option("--add-dir <dir>", "another folder for the agents; may be repeated", collect)
  .option("--name <name>", "in place of HOST:FOLDER")
  .option("--allow-full-access", "accept turns in which tools run without asking")
  .option("--allow-providers", "accept an agent's model link, in place of its own login")
  .action(async (options) => (await import("./commands/runner.ts")).runRunner(options));

program.commandsGroup("Keep the configuration in a file:");

program
  .command("export")
  .description("print agents and all they use, as a file")
  .option("--json", "as JSON, not YAML")
  .action(async (options) => (await import("./commands/export.ts")).exportConfiguration(options));

program
  .command("apply")
  .description("make the gateway match such a file")
  .argument("<file>", "YAML or JSON; - reads standard input")
  .option("--dry-run", "show the plan, and change nothing")
  .option("--prune", "also delete and reset what the file's sections leave out")
  .option("-y, --yes", "do not ask")
  .action(async (file, options) => (await import("./commands/apply.ts")).apply(file, options));

program.commandsGroup("Sign in:");

program
  .command("login [url]")
  .description("sign in to a gateway, and keep a key")
  .option("--provider <id>", "with this identity provider")
  .addOption(new Option("--admin", "with the administrator's password").conflicts("provider"))
  .option("--no-browser", "only print the address to open")
  .action(async (url, options) => (await import("./commands/login.ts")).login(url, options));

program
  .command("logout [url]")
  .description("revoke that key, and forget it")
  .action(async (url) => (await import("./commands/logout.ts")).logout(url));

program
  .command("whoami")
  .description("show the gateway and account in use")
  .action(async () => (await import("./commands/whoami.ts")).whoami());

program.commandsGroup("Operate a gateway:");

program
  .command("serve")
  .description("run the gateway on this machine")
  .option("--no-starter", "do not create or change the starter agent")
  .action(async (options) => (await import("./commands/serve.ts")).serve(options));

program
  .command("deploy")
  .description("deploy the gateway to Cloudflare, or upgrade it there")
  .option("--tenant <name>", "give this tenant a Worker, a database and secrets of its own")
  .addOption(new Option("--plane <plane>", "deploy one plane").choices(["control", "data"]))
  .option("--set <NAME=VALUE...>", "change settings; the others stay as they are")
  .option("--dry-run", "build and check, with no account, and send nothing")
  .action(async (options) => (await import("./commands/deploy.ts")).deploy(options));

program
  .command("backup <file>")
  .description("save the database and all conversations to a new .tar.gz file")
  .action(async (file) => (await import("./commands/backup.ts")).backUp(file));

program
  .command("restore <file>")
  .description("load a backup into a new gateway")
  .option("--overwrite", "load it into a gateway with data, replacing what has the same id")
  .action(async (file, options) => (await import("./commands/restore.ts")).restore(file, options));

program
  .command("reencrypt")
  .description("encrypt all stored secrets with the current AGW_SECRET")
  .action(async () => (await import("./commands/reencrypt.ts")).reencrypt());

// Node's `fetch` parses HTTP in WebAssembly, which V8 compiles a second time for speed after the
// first answer. That takes a third of a short command's processor time, so it is put off.
program.hook("preAction", async () =>
  (await import("node:v8")).setFlagsFromString("--wasm-tiering-budget=2000000000"),
);

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

try {
  tolerateClosedPipes();
  await program.parseAsync();
} catch (error) {
  console.error(describeFailure(error));
  process.exit(error instanceof Cancelled ? 130 : 1);
}
