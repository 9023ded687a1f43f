import type { Message, Part } from "@a2a-js/sdk";
import { ContentTypeNotSupportedError } from "@a2a-js/sdk/errors";
import { attachmentOf, checkParts, newInput } from "../conversations/input.ts";
import type { Input, InputPart } from "../conversations/records.ts";
import { AgwException } from "../platform/errors.ts";
import type { Services } from "../platform/services.ts";
import { createPartLoader, dataUriOf, type GivenPart } from "../tools/web/file-addresses.ts";

export async function toInput(services: Services, message: Message): Promise<Input> {
  const parts = await createPartLoader(services, toFile)(message.parts.map(toGivenPart));

  return { ...newInput(checkParts(parts)), givenId: message.messageId };
}

function toGivenPart({ content, filename, mediaType }: Part): GivenPart {
  switch (content?.$case) {
    case undefined:
      throw new AgwException("InvalidParam", "A part has no content that this version knows.");
    case "text":
      return { type: "text", text: content.value };
    case "data":
      return { type: "text", text: JSON.stringify(content.value) };
    case "raw":
      return toFile(dataUriOf(content.value, mediaType), filename);
    case "url":
      return { type: "address", url: content.value, name: filename, mediaType };
  }
}

function toFile(uri: string, name: string | null | undefined): InputPart {
  try {
    return attachmentOf(uri, name);
  } catch (error) {
    throw error instanceof AgwException ? new ContentTypeNotSupportedError(error.message) : error;
  }
}
