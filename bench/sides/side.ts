import type { Workerd } from "../harness/workerd.ts";

export const systemPrompt = "You are a helpful assistant. Be brief.";

export type TextListener = (text: string) => void;

/** One client in one conversation. */
export interface Chat {
  /**
   * Runs a turn. Resolves at its end, and rejects if it fails or the connection drops.
   * The images are data URIs, which MCP and the peer do not take.
   */
  send(prompt: string, onText: TextListener, images?: string[]): Promise<void>;
  close(): void;
}

export interface ResumableChat extends Chat {
  conversationId: string;
  /** The turn that this client sent last. */
  turnId: string;
  /** Replays a running turn from its start, and follows it to its end. */
  follow(turnId: string, onText: TextListener): Promise<void>;
}

/** A running server with one agent on the fake model: ours or the peer's. */
export interface Side {
  workerd: Workerd;
  /** Connects to a conversation, by default a new one. */
  open(conversationId?: string): Promise<ResumableChat>;
  /** All that the agent has said in a conversation, as its stored history tells. */
  history(conversationId: string): Promise<string>;
}
