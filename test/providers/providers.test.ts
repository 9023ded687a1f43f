import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { providers } from "../../src/providers/tables.ts";
import {
  addLink,
  agentBody,
  codesOf,
  entries,
  externalBody,
  providerBody,
  storedRow,
  unknownId,
} from "../agents/fixtures.ts";
import { useGateway } from "../support/gateway.ts";

const server = useGateway({ AGW_ENVIRONMENT: "Production" });

const apiKey = "key-0123456789-0123456789-abcd";
const secrets = { authConfigs: [{ apiKey }], headers: { "x-team": "header-secret" } };

const create = (fields) => server.api.post("/api/providers", providerBody(fields));
const update = (provider, fields) => {
  const { id, name, providerType, endpoint } = provider;

  return server.api.put(`/api/providers/${id}`, { name, providerType, endpoint, ...fields });
};

async function storedSecrets({ id }) {
  const { keys, headers } = await storedRow(server.gateway, providers, id);

  return { keys: keys.map(({ secret }) => secret), headers };
}

function modelBody(fields = {}) {
  return { name: randomUUID(), maxContextWindowTokens: 1000, maxOutputTokens: 100, ...fields };
}

describe("providers", () => {
  test("are listed newest first, and deleted with their links but not their models", async () => {
    const user = await server.gateway.addUser();
    const first = await user.post("/api/providers", providerBody({ modelNames: ["m"] }));
    const second = await user.post("/api/providers", providerBody());

    expect(await user.get("/api/providers")).toEqual([second, { ...first, models: [] }]);

    await user.delete(`/api/providers/${first.id}`);
    expect(await user.get("/api/providers")).toEqual([second]);
    expect(await user.get("/api/model-providers")).toEqual([]);
    expect(await user.get("/api/models")).toMatchObject([{ name: "m" }]);
  });

  test("read the same as people type them", async () => {
    const body = {
      Name: " Typed ",
      PROVIDERTYPE: " openaichatcompletions",
      endpoint: " HTTPS://Models.Example.com:443/v1/chat/completions/\r\n",
      description: " ",
      authConfigs: [{ authType: "apikey", apiKey: ` ${apiKey}\r\n`, enable: "true" }],
      modelNames: [" typed ", "typed", "Typed", ""],
    };
    const answer = await server.api.raw("POST", "/api/providers", {
      body: `\ufeff${JSON.stringify(body)}`,
    });

    expect(answer.body.data).toMatchObject({
      name: "Typed",
      providerType: "OpenAIChatCompletions",
      endpoint: "https://models.example.com/v1",
      description: null,
      authConfigs: [{ apiKey: expect.stringContaining("abcd#"), enable: true }],
      models: [{ modelName: "typed" }, { modelName: "Typed" }],
    });
  });

  test.for([
    ["models.example.com/v1", "absolute"],
    ["http://models.example.com", "HTTPS on a public host"],
    ["https://me:pass@models.example.com", "password"],
    ["https://models.example.com/v1?api-version=1", "base URL"],
  ])("cannot have the endpoint %s", async ([endpoint, cause]) => {
    await expect(create({ endpoint })).rejects.toMatchObject({
      code: 4000049,
      title: expect.stringContaining(cause),
    });
  });

  test.for([
    ["name", 64, (count) => "n".repeat(count)],
    ["endpoint", 500, (count) => "https://example.com/".padEnd(count, "p")],
    ["description", 1000, (count) => "d".repeat(count)],
    ["authConfigs", 20, (count) => Array(count).fill({ apiKey })],
    ["headers", 32, (count) => entries(count, "value")],
    ["modelNames", 2000, (count) => Object.keys(entries(count))],
  ])("take %s up to %i", async ([field, limit, valueFor]) => {
    const user = await server.gateway.addUser();
    const post = (count) => user.post("/api/providers", providerBody({ [field]: valueFor(count) }));

    await expect(post(limit + 1)).rejects.toThrow(new RegExp(`${field}: .*${limit}`));
    expect((await post(limit)).models).toHaveLength(field === "modelNames" ? limit : 0);
  });

  test("make modelNames their complete set, and keep prices and limits", async () => {
    const [dropped, kept, added] = [1, 2, 3].map(() => randomUUID());
    const model = await server.api.post("/api/models", modelBody({ name: kept }));
    const provider = await create({ modelNames: [dropped, kept] });
    const link = await server.api.put(`/api/model-providers/${provider.models[1].id}`, {
      inputPrice: 3,
    });

    expect((await update(provider, { modelNames: null })).models).toHaveLength(2);
    expect((await update(provider, { modelNames: [kept, added] })).models).toMatchObject([
      link,
      { modelName: added, inputPrice: 0 },
    ]);
    expect(await server.api.get(`/api/models/${model.id}`)).toEqual(model);
    expect((await update(provider, { modelNames: [] })).models).toEqual([]);
  });

  test("give an Ollama model its stated window, or a small one", async () => {
    const user = await server.gateway.addUser();
    const fields = { modelNames: ["a", "b"], ollamaContextWindows: { a: 32_768 } };
    await user.post("/api/providers", providerBody({ providerType: "OllamaNative", ...fields }));

    expect(await user.get("/api/models")).toMatchObject([
      { maxContextWindowTokens: 32_768, maxOutputTokens: 8192 },
      { maxContextWindowTokens: 8192, maxOutputTokens: 2048 },
    ]);
  });

  test("cannot change to a type that one of their External agents does not take", async () => {
    const provider = await create({ providerType: "Anthropic", modelNames: ["claude"] });
    const body = externalBody(1, { modelProviderId: provider.models[0].id });
    await server.api.post("/api/agents", body);

    await expect(update(provider, { providerType: "OpenAIResponses" })).rejects.toThrow(
      `does not suit the Claude Code agent ${body.name}`,
    );
  });
});

describe("secrets", () => {
  test("are in no answer, row or log", async () => {
    const provider = await create({
      ...secrets,
      authConfigs: [{ apiKey }, { apiKey: "tiny-wxyz" }],
    });
    const everything = JSON.stringify([
      provider,
      await server.api.get("/api/providers"),
      await server.api.get(`/api/providers/${provider.id}`),
      await storedRow(server.gateway, providers, provider.id),
      server.gateway.logs,
    ]);

    expect(provider.headers).toEqual({ "x-team": "********" });
    expect(everything).not.toMatch(/key-0123|header-secret|wxyz/);
  });

  test("stay when they are sent back masked, in any order, or left out", async () => {
    const provider = await create({ ...secrets, authConfigs: [{ apiKey }, { apiKey }] });
    const { keys, headers } = await storedSecrets(provider);

    await update(provider, { ...provider, authConfigs: provider.authConfigs.toReversed() });
    await update(provider, { endpoint: `${provider.endpoint}/` });

    expect(await storedSecrets(provider)).toEqual({ keys: keys.toReversed(), headers });
  });

  test("stay when a header's name is sent back in another letter case", async () => {
    const provider = await create(secrets);
    const { headers } = await storedSecrets(provider);
    await update(provider, { headers: { "X-Team": "********" } });

    expect((await storedSecrets(provider)).headers).toEqual({ "X-Team": headers["x-team"] });
  });

  test("stay when a new key is typed beside the mask", async () => {
    const provider = await create(secrets);
    const shown = provider.authConfigs[0].apiKey;

    for (const apiKey of [`sk-new${shown}`, `${shown}sk-new`]) {
      await expect(update(provider, { authConfigs: [{ apiKey }] })).rejects.toThrow("again");
    }
  });

  test("go with null", async () => {
    const provider = await create(secrets);
    await update(provider, { authConfigs: null, headers: null });

    expect(await storedSecrets(provider)).toEqual({ keys: [], headers: {} });
  });

  test("never follow to another endpoint or provider", async () => {
    const provider = await create(secrets);
    const { authConfigs, headers } = provider;
    const endpoint = "https://elsewhere.example.com";

    for (const fields of [{}, { ...secrets, authConfigs }, { ...secrets, headers }]) {
      await expect(update(provider, { ...fields, endpoint })).rejects.toThrow("again");
    }
    await expect(create({ authConfigs })).rejects.toThrow("enter it again");

    expect(await update(provider, { ...secrets, endpoint })).toMatchObject({ endpoint });
  });

  test("that no header could carry are refused", async () => {
    await expect(create({ authConfigs: [{ apiKey: "a\nb" }] })).rejects.toThrow("on one line");
    await expect(create({ headers: { name: "a\r\nb: c" } })).rejects.toThrow("on one line");
    await expect(create({ headers: { "a b": "c" } })).rejects.toThrow("not a header name");
    await expect(create({ headers: { Key: "a", key: "b" } })).rejects.toThrow("appears twice");
  });
});

describe("models and links", () => {
  test("a model is created, replaced and deleted with its links", async () => {
    const model = await server.api.post("/api/models", modelBody({ description: "Small" }));
    const path = `/api/models/${model.id}`;
    const [link] = (await create({ modelNames: [model.name] })).models;

    const changed = await server.api.put(path, modelBody({ maxOutputTokens: "999" }));
    expect(changed).toMatchObject({ description: "Small", maxOutputTokens: 999, updateBy: "1001" });
    expect(await server.api.get(path)).toEqual(changed);

    await server.api.delete(path);
    expect(
      await codesOf(
        server.api.send("GET", path),
        server.api.send("GET", `/api/model-providers/${link.id}`),
      ),
    ).toEqual([4040007, 4040007]);
  });

  test.for([0, 1000, 1.5])("a window of 1000 cannot have %d output tokens", async (count) => {
    await expect(
      server.api.post("/api/models", modelBody({ maxOutputTokens: count })),
    ).rejects.toMatchObject({ code: 4000001, errors: { maxOutputTokens: expect.any(Array) } });
  });

  test("a link is created, found by either end, priced and deleted", async () => {
    const model = await server.api.post("/api/models", modelBody());
    const provider = await create();
    const ends = { modelId: model.id, providerId: provider.id };
    const link = await server.api.post("/api/model-providers", { ...ends, inputPrice: 0.15 });
    const path = `/api/model-providers/${link.id}`;

    expect(link).toMatchObject({ modelName: model.name, providerName: provider.name });
    for (const [end, id] of Object.entries(ends)) {
      expect(await server.api.get(`/api/model-providers?${end}=${id.toUpperCase()}`)).toEqual([
        link,
      ]);
    }

    await expect(server.api.put(path, { outputPrice: -1 })).rejects.toThrow("outputPrice");
    await server.api.put(path, { rpsLimit: 5 });
    expect(await server.api.get(path)).toMatchObject({ inputPrice: 0.15, rpsLimit: 5 });

    await server.api.delete(path);
    expect(await server.api.get(`/api/model-providers?modelId=${model.id}`)).toEqual([]);
  });

  test.for(["modelProviderId", "summaryModelProviderId"])(
    "nothing removes a link that is an agent's %s",
    async (field) => {
      const { api } = server;
      const provider = await create({ modelNames: [randomUUID()] });
      const [link] = provider.models;
      await api.post("/api/agents", agentBody((await addLink(api)).id, { [field]: link.id }));

      const codes = await codesOf(
        api.send("DELETE", `/api/model-providers/${link.id}`),
        api.send("DELETE", `/api/models/${link.modelId}`),
        api.send("DELETE", `/api/providers/${provider.id}`),
        api.send("PUT", `/api/providers/${provider.id}`, providerBody({ modelNames: ["other"] })),
      );

      expect(codes).toEqual(Array(4).fill(4090011));
      expect(await api.get(`/api/providers/${provider.id}`)).toEqual({ ...provider, models: [] });
    },
  );
});

test("of two equal creations at once, one succeeds and one is refused", async () => {
  const model = await server.api.post("/api/models", modelBody());

  for (const [path, body] of [
    ["/api/providers", providerBody({ modelNames: ["raced"] })],
    ["/api/models", modelBody()],
    ["/api/model-providers", { modelId: model.id, providerId: (await create()).id }],
  ]) {
    const post = () => server.api.send("POST", path, body);

    expect((await codesOf(post(), post())).sort()).toEqual([0, 4000001]);
  }
});

test("another user's records behave as missing ones", async () => {
  const provider = await create({ modelNames: [randomUUID()] });
  const [link] = provider.models;
  const user = await server.gateway.addUser();

  for (const [list, id, body] of [
    ["/api/providers", provider.id, providerBody({ modelNames: [] })],
    ["/api/models", link.modelId, modelBody()],
    ["/api/model-providers", link.id, { inputPrice: 1 }],
  ]) {
    const path = `${list}/${id}`;
    const before = await server.api.get(path);

    expect(await user.get(list)).toEqual([]);
    expect(
      await codesOf(
        user.send("GET", path),
        user.send("PUT", path, body),
        user.send("DELETE", path),
      ),
    ).toEqual(Array(3).fill(4040007));
    expect(await server.api.get(path)).toEqual(before);
  }

  const own = await addLink(user, { name: provider.name, modelNames: [link.modelName] });
  expect(own.modelId).not.toBe(link.modelId);

  for (const ends of [
    { modelId: link.modelId },
    { providerId: provider.id },
    { modelId: unknownId },
  ]) {
    await expect(user.post("/api/model-providers", { ...own, ...ends })).rejects.toThrow(
      "no such model or provider",
    );
  }
});
