import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";

/** A tool's result as the text that a model reads. What is not text is named, and left out. */
export function resultToText({ content, structuredContent }: CallToolResult): string {
  const parts = content.map(blockToText);

  // A server should repeat structured content as text, but some send only a caption with it.
  if (structuredContent !== undefined && !parts.some(isJson)) {
    parts.push(JSON.stringify(structuredContent));
  }

  return parts.join("\n\n");
}

function blockToText(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return `[${block.type} of type ${block.mimeType}, not shown]`;
    case "resource_link":
      return [`[${block.name}](${block.uri})`, block.description].filter(Boolean).join(": ");
    case "resource": {
      const { resource } = block;

      return "text" in resource
        ? `[resource ${resource.uri}]\n${resource.text}`
        : `[resource ${resource.uri} of type ${resource.mimeType ?? "unknown"}, not shown]`;
    }
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
