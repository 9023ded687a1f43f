// The Miniflare that runs on Node 20 has no option for V8's flags, so they are added to the
// Cap'n Proto message that it hands to workerd.

import { Runtime, serializeConfig } from "miniflare";

/** Offsets in a message of one segment: of its length in words, and of the root's `v8Flags`. */
const [lengthAt, headerLength, pointerAt] = [4, 8, 40];

const { updateConfig } = Runtime.prototype;

/** Each workerd that starts from now on gets these flags. */
export function setV8Flags(v8Flags: string[]): void {
  Runtime.prototype.updateConfig = function (config, ...others): ReturnType<typeof updateConfig> {
    const flagged = v8Flags.length > 0 ? withFlags(config, serializeConfig({ v8Flags })) : config;

    return updateConfig.call(this, flagged, ...others);
  };
}

function withFlags(config: Buffer, flags: Buffer): Buffer {
  const words = config.readUInt32LE(lengthAt);
  const joined = Buffer.concat([config, flags.subarray(headerLength)]);

  joined.writeUInt32LE(words + flags.readUInt32LE(lengthAt), lengthAt);
  flags.copy(joined, pointerAt, pointerAt, pointerAt + 8);

  // A pointer holds the distance to its target in words, above two bits for its kind.
  joined.writeInt32LE(flags.readInt32LE(pointerAt) + words * 4, pointerAt);

  return joined;
}
