// Draws a turn: the agent's words on stdout, and all else on stderr.

import { clearLine, cursorTo } from "node:readline";
import { styleText } from "node:util";
import { type TurnEvent, textOf } from "../../client/index.ts";
import { oneLine, printable } from "../terminal/text.ts";

const { stdout, stderr } = process;

export class TurnView {
  /** Otherwise only warnings and notes are drawn. */
  readonly #isLive: boolean;
  /** The passage that is being streamed. */
  #passage: { stream: NodeJS.WriteStream; messageId: string; isAtLineStart: boolean } | undefined;
  /** The words of the latest message, which a result often only repeats. */
  #said = "";
  #showsStatus = false;

  constructor({ isLive }: { isLive: boolean }) {
    this.#isLive = isLive;
  }

  show(event: TurnEvent): void {
    const { messageId } = event.message;

    if (event.type === "warning") this.note(`! ${event.text}`, "yellow");
    if (!this.#isLive) return;

    if (event.type === "text") this.#stream(stdout, messageId, event.text);
    if (event.type === "result" && !isSameAnswer(event.text, this.#said)) {
      this.#stream(stdout, messageId, event.text);
    }

    this.#showActivity(event);
  }

  /** Lines of their own, between passages. */
  note(text: string, style: Parameters<typeof styleText>[0] = "dim"): void {
    this.endLine();
    stderr.write(`${styleText(style, printable(text), { stream: stderr })}\n`);
  }

  /** Says that the agent is at work, unless its words already do. */
  showWorking(): void {
    if (!this.#passage) this.status("Working…");
  }

  /** Shown until anything else is. */
  status(text: string): void {
    if (!stderr.isTTY || !this.#isLive) return;

    this.endLine();
    stderr.write(styleText("dim", oneLine(text, stderr.columns - 1), { stream: stderr }));
    this.#showsStatus = true;
  }

  /** Leaves the cursor at the start of an empty line. */
  endLine(): void {
    if (this.#showsStatus) {
      cursorTo(stderr, 0);
      clearLine(stderr, 0);
    }
    if (this.#passage && !this.#passage.isAtLineStart) this.#passage.stream.write("\n");

    this.#showsStatus = false;
    this.#passage = undefined;
  }

  #showActivity(event: TurnEvent): void {
    const fitted = (text: string): string => oneLine(text, (stderr.columns || 100) - 5);

    switch (event.type) {
      case "reasoning":
        this.#stream(stderr, event.message.messageId, event.text);
        break;
      case "tool-call":
        this.note(`• ${fitted(`${event.toolName} ${event.arguments}`)}`, "cyan");
        break;
      case "tool-result":
        this.note(`  ↳ ${fitted(event.content)}`, event.isError ? "red" : "dim");
        break;
      case "todos":
        for (const { title, isComplete } of event.items) {
          this.note(`  ${isComplete ? "☑" : "☐"} ${fitted(title)}`);
        }
        break;
      case "other":
        if (event.message.role === "user") this.#showInput(event);
    }
  }

  #showInput({ message }: TurnEvent): void {
    const files = message.contents.flatMap((part) =>
      part.type === "DataContent" ? `[${part.name ?? "attachment"}] ` : [],
    );

    this.note(`\n> ${files.join("")}${textOf(message).trim().replaceAll("\n", "\n  ")}`, "bold");
  }

  #stream(stream: NodeJS.WriteStream, messageId: string, given: string): void {
    const goesOn = this.#passage?.stream === stream && this.#passage.messageId === messageId;
    const text = printable(given);
    if (text === "") return;

    if (!goesOn) this.endLine();
    if (stream === stdout) this.#said = goesOn ? this.#said + given : given;

    stream.write(stream === stdout ? text : styleText("dim", text, { stream }));
    this.#passage = { stream, messageId, isAtLineStart: text.endsWith("\n") };
  }
}

function isSameAnswer(one: string, other: string): boolean {
  return one.replaceAll(/\s/g, "") === other.replaceAll(/\s/g, "");
}
