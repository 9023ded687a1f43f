// A gateway that looks as if a small team had used it for a month.

import { strToU8, zipSync } from "fflate";
import { usage } from "../../src/usage/tables.ts";

const diagnosis = `The checkout errors began with **release 4.18**, which lowered the payment client's timeout below the provider's usual latency.

| Release | Timeout | p99 latency | Failed checkouts |
| --- | --- | --- | --- |
| 4.17 | 5,000 ms | 1,840 ms | 0.02% |
| 4.18 | 1,500 ms | 1,910 ms | 3.10% |

The fix is one line in \`payments/client.ts\`:

\`\`\`ts
export const payments = createClient({ timeoutMs: 5_000, retries: 2 }); // was 1_500
\`\`\``;

const tool = (name, kind = "tool") => ({ kind, definition: { name } });

export const sampleTools = {
  query_metrics: {
    description: "Reads a metric over a period.",
    annotations: { readOnlyHint: true },
    run: () => '{"failed":0.031,"since":"09:42"}',
  },
  list_releases: {
    description: "Lists a service's releases.",
    annotations: { readOnlyHint: true },
    run: () => "4.17\n4.18",
  },
  roll_back: { description: "Rolls a service back to a release.", run: () => "Done." },
};

export function skillArchive(name) {
  const manifest = `---\nname: ${name}\ndescription: How we write about an outage.\n---\n\n# Postmortems\n\nName causes, not people.\n`;

  return Buffer.from(
    zipSync({
      "SKILL.md": strToU8(manifest),
      "scripts/timeline.py": strToU8('print("09:42 release")\n'),
    }),
  );
}

export async function fillWithSample({ gateway, api, provider, addAgent, client }, mcpUrl) {
  const server = await api.post("/api/mcp-tool-servers", {
    name: "operations",
    description: "Metrics and releases",
    transportType: "http",
    url: mcpUrl,
  });

  const form = new FormData();
  form.set("Name", "postmortems");
  form.set("Description", "How we write about an outage.");
  form.set("Archive", new File([skillArchive("postmortems")], "skill.zip"));
  await api.post("/api/skills", form);

  const onCall = await addAgent({
    name: "on-call",
    displayName: "On-call",
    description: "Looks into alerts, and proposes a fix.",
    systemPrompt: "You help the engineer on call. Find the cause before you change anything.",
    isShared: true,
    tools: [tool("todo", "toolBlock"), tool("ask_user_question")],
    mcpToolServerIds: [server.id],
    toolPolicies: { query_metrics: "allow", list_releases: "allow" },
    provider: { name: "Company gateway", modelNames: ["atlas-large"] },
  });
  const triage = await addAgent({
    name: "triage",
    displayName: "Ticket triage",
    description: "Sorts a support ticket by urgency.",
    responseSchema: JSON.stringify({
      type: "object",
      properties: {
        urgency: { type: "string", enum: ["low", "high"] },
        reason: { type: "string", description: "One sentence." },
      },
      required: ["urgency", "reason"],
      additionalProperties: false,
    }),
    provider: { name: "Lab", modelNames: ["atlas-small"] },
  });

  await api.put(`/api/model-providers/${onCall.modelProviderId}`, {
    inputPrice: 3,
    outputPrice: 15,
  });
  await api.put(`/api/model-providers/${triage.modelProviderId}`, {
    inputPrice: 1,
    outputPrice: 4,
  });
  await api.post("/api/projects", {
    name: "support",
    description: "Questions from customers",
    retentionDays: 90,
  });
  await api.put("/api/budgets", { scope: "default", monthlyTokens: 40_000_000, monthlyCost: 250 });
  await api.put("/api/quick-prompts?kind=user", {
    items: [
      {
        id: "handover",
        label: "Write a handover",
        text: "Sum up this shift for whoever comes next.",
      },
    ],
  });
  await (await gateway.signIn()).post("/api/auth/tokens", { name: "Help desk", scope: "run" });
  await gateway.addUser();
  await addUsage(gateway, [onCall, triage]);

  const project = (await api.get("/api/projects")).find(({ name }) => name === "default-built-in");

  /** Runs a turn until it ends or waits, and gives the address of its conversation. */
  async function talk(agent, input, replies) {
    provider.script(...replies);
    const turn = client().run({ agentId: agent.id, input });
    for await (const { type } of turn) if (type === "interaction") break;

    return turn.conversationId;
  }

  const options = [
    { label: "Customers", description: "On the status page." },
    { label: "The team", description: "In the incident channel." },
  ];
  const failed = await talk(onCall, "Is the queue draining?", [
    { status: 400, message: "This model has been retired." },
  ]);
  const json = await talk(triage, "Nobody in our office can sign in", [
    '{"urgency":"high","reason":"A whole office is locked out."}',
  ]);
  const question = await talk(onCall, "Draft a note about the outage", [
    {
      calls: [
        {
          name: "todos_add",
          arguments: { items: [{ title: "Find the audience" }, { title: "Write the note" }] },
        },
      ],
    },
    {
      calls: [
        {
          name: "ask_user_question",
          arguments: {
            questions: [{ question: "Who will read it?", header: "Audience", options }],
          },
        },
      ],
    },
  ]);
  const approval = await talk(onCall, "Why are checkouts failing since this morning?", [
    {
      reasoning: "Compare the error rate with the releases.",
      calls: [
        { name: "query_metrics", arguments: { metric: "checkout.errors", hours: 6 } },
        { name: "list_releases", arguments: { service: "checkout" } },
      ],
    },
    { text: diagnosis, calls: [{ name: "roll_back", arguments: { release: "4.17" } }] },
  ]);

  const chats = Object.entries({ failed, json, question, approval }).map(([name, id]) => [
    name,
    `/chat/${project.id}/${id}`,
  ]);

  return {
    agentPath: `/agents/${onCall.id}`,
    schemaPath: `/agents/${triage.id}`,
    chats: Object.fromEntries(chats),
  };
}

async function addUsage(gateway, agents) {
  const database = gateway.database();

  for (let age = 1; age < 28; age++) {
    const day = new Date(Date.now() - age * 86_400_000).toISOString().slice(0, 10);
    const rows = agents.map(({ id, createBy }, place) => {
      const calls = (40 + ((age * 37 + place * 53) % 90)) * (place ? 1 : 2);
      const counts = {
        input: calls * 3100,
        output: calls * 420,
        cacheRead: calls * 900,
        cacheWrite: 0,
        reasoning: 0,
      };

      return {
        day,
        userId: createBy,
        keyId: "",
        agentId: id,
        model: place ? "atlas-small" : "atlas-large",
        calls,
        cost: calls * 0.0156,
        ...counts,
      };
    });

    await database.insert(usage).values(rows);
  }
}
