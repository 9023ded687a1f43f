import { createHash, randomBytes, randomUUID } from "node:crypto";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Miniflare } from "miniflare";
import { afterAll, beforeAll, inject } from "vitest";
import { credentials, users } from "../../src/auth/tables.ts";
import { withFilesApart } from "../../src/cli/local/files-apart.ts";
import { createDatabase } from "../../src/platform/database.ts";
import { createDriver } from "../../src/platform/sql/drivers.ts";
import { insertBuiltInProjects } from "../../src/projects/built-in.ts";
import { type Caller, createCaller } from "./api.ts";
import { d1AccessWorker, remoteD1 } from "./d1-access.ts";
import { libsqlSettings } from "./libsql-server.ts";

export const rootSecret = "a root secret of 32 characters or more";
export const adminPassword = "a password for tests";

/** As the gateway stores a token. Its own function needs `toHex`, which Node 20 lacks. */
export const hashOf = (token) => createHash("sha256").update(token).digest("hex");

const host = "127.0.0.1";

const defaults = {
  AGW_SECRET: rootSecret,
  AGW_ADMIN_PASSWORD: adminPassword,
  AGW_ENVIRONMENT: "Development",
};

/**
 * The built Worker in workerd, with storage of its own on disk. `arrange` may turn its options into
 * those of several Workers, the first of which answers at `url`. `options` are Miniflare's.
 */
export async function startGateway(settings = {}, arrange = (worker) => [worker], options = {}) {
  const dataFolder = await mkdtemp(join(inject("folder"), "data-"));
  const databaseSettings = await libsqlSettings();
  let bindings: Record<string, string>;
  let miniflare: Miniflare;
  let port = 0;
  let userCount = 0;

  const gateway = {
    url: "",
    dataFolder,
    /** Every line that the Worker has logged. */
    logs: [] as string[],

    /** Kills workerd with SIGKILL, and starts it again on the same port and storage. */
    async restart(changedSettings = {}) {
      await gateway.stop();
      await start(changedSettings);
    },

    async stop() {
      await miniflare?.dispose();
      miniflare = undefined;
    },

    /** The origin of one of the Workers that `arrange` gave a socket of its own. */
    urlOf: async (name) => (await miniflare.unsafeGetDirectURL(name)).origin,

    /** Needs the option `inspectorPort`. */
    inspectorUrl: () => miniflare.getInspectorURL(),

    /** Runs several statements on the gateway's database, in one transaction. */
    driver() {
      const { AGW_LIBSQL_URL: url, AGW_LIBSQL_TOKEN: authToken } = bindings;
      const d1 = remoteD1(() => gateway.urlOf("d1-access"));

      return createDriver(d1, { libsql: url && { url, authToken } });
    },

    /** Runs one statement there, and gives its rows as arrays. */
    query: async (sql, ...params) => (await gateway.driver()([{ sql, params }]))[0],

    /** The same database, through drizzle. */
    database: () => createDatabase(gateway.driver()),

    /** The administrator, with the login cookie. */
    async signIn() {
      const browser = createCaller(gateway);
      await browser.post("/api/auth/login", { password: adminPassword });

      return browser;
    },

    /** The administrator, with a new API key. */
    async admin() {
      const browser = await gateway.signIn();
      const { id, token } = await browser.post("/api/auth/tokens", { name: randomUUID() });

      return { ...createCaller(gateway, { key: token }), keyId: id };
    },

    /** A new ordinary user, with an API key. */
    async addUser() {
      await fetch(`${gateway.url}/api/health/ready`);

      const database = gateway.database();
      const userId = String(900_000 + userCount++);
      const key = `agw_${randomBytes(32).toString("base64url")}`;
      const tokenHash = hashOf(key);
      const createTime = new Date().toISOString();

      await database.batch([
        database.insert(users).values({ id: userId, displayName: `User ${userId}`, createTime }),
        database
          .insert(credentials)
          .values({ id: randomUUID(), userId, kind: "key", tokenHash, createTime }),
        insertBuiltInProjects(database, userId),
      ]);

      return { ...createCaller(gateway, { key }), userId };
    },
  };

  async function start(changedSettings = {}) {
    const variables = { ...defaults, ...databaseSettings, ...settings, ...changedSettings };
    bindings = Object.fromEntries(
      Object.entries(variables).filter(([, value]) => value !== undefined),
    );

    const worker = { ...inject("worker"), bindings };
    const [first, ...others] = arrange(worker);

    // Miniflare's entry Worker adds to the cost of each request. A Worker with static files stays
    // behind it, as in `agw serve`, and any other gets the port for itself.
    const isDirect = !first.assets;
    const unsafeDirectSockets = isDirect ? [{ host, port }] : [];

    miniflare = new Miniflare({
      workers: [
        ...withFilesApart({ ...first, unsafeDirectSockets }),
        ...others,
        d1AccessWorker(worker),
      ],
      ...options,
      cf: false,
      host,
      port: isDirect ? 0 : port,
      defaultPersistRoot: dataFolder,
      handleRuntimeStdio(...outputs) {
        for (const input of outputs) createInterface({ input }).on("line", record);
      },
    });

    const url = await (isDirect ? miniflare.unsafeGetDirectURL(first.name) : miniflare.ready);
    port = Number(url.port);
    gateway.url = url.origin;
  }

  function record(line) {
    gateway.logs.push(line);
    if (process.env.SHOW_LOGS) console.log(line);
  }

  await start();
  return gateway;
}

export type Gateway = Awaited<ReturnType<typeof startGateway>>;

/** For `arrange`: gives the Worker its static files, and so runs it just as `agw serve` does. */
export const withAssets = (worker, directory = inject("assets").directory) => [
  { ...worker, assets: { ...inject("assets"), directory } },
];

/** For `arrange`: puts a module in front of the bundle, which it imports as `./worker.js`. */
export const withEntry = (contents) => (worker) => {
  const entry = { type: "ESModule", path: join(worker.modulesRoot, "entry.js"), contents };

  return [{ ...worker, modules: [entry, ...worker.modules] }];
};

/** One gateway for all tests of a file, with the administrator's key as `api`. */
export function useGateway(settings = {}, arrange?, options?) {
  const server = {} as { gateway: Gateway; api: Caller };

  beforeAll(async () => {
    server.gateway = await startGateway(settings, arrange, options);
    server.api = await server.gateway.admin();
  });
  afterAll(() => server.gateway?.stop());

  return server;
}
