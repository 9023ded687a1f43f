import OpenAI from "openai";
import type { Way } from "../rows/cpu.ts";
import { ownConnection } from "../sides/http.ts";

export const open: Way = async ({ workerd, key, agent }) => {
  const client = new OpenAI({
    baseURL: `${workerd.url}/v1`,
    apiKey: key,
    maxRetries: 0,
    defaultHeaders: ownConnection,
  });

  return {
    async send(text, onText, images = []): Promise<void> {
      const files = images.map((url) => ({ type: "image_url" as const, image_url: { url } }));
      const chunks = await client.chat.completions.create({
        model: agent.name,
        messages: [{ role: "user", content: [{ type: "text", text }, ...files] }],
        stream: true,
      });

      for await (const { choices } of chunks) onText(choices[0]?.delta.content ?? "");
    },
    close(): void {},
  };
};
