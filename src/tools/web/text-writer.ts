export interface TextWriter {
  write(data: string): void;
  /** Collapses white space, as a browser does. */
  writeWords(data: string): void;
  breakLines(count: number): void;
  /** Puts marks around what is written until the result is called, unless that is nothing. */
  enclose(before: string, after: string): () => void;
  length(): number;
  toString(): string;
}

/** Gaps and opening marks wait for the next text, so that empty elements leave no trace. */
export function createTextWriter(): TextWriter {
  const waitingMarks: string[] = [];
  let text = "";
  let gap = "";
  let endsInNewLine = false;

  function write(data: string): void {
    if (text) text += endsInNewLine ? gap.replace("\n", "") : gap;

    text += waitingMarks.splice(0).join("") + data;
    gap = "";
    endsInNewLine = data.endsWith("\n");
  }

  return {
    write,

    writeWords(data): void {
      const words = data.replace(/\s+/g, " ");

      if (words.startsWith(" ")) gap ||= " ";
      if (words.trim()) write(words.trim());
      if (words.endsWith(" ")) gap ||= " ";
    },

    breakLines(count): void {
      if (count > 0 && gap !== "\n\n") gap = "\n".repeat(count);
    },

    enclose(before, after): () => void {
      waitingMarks.push(before);

      return () => {
        if (waitingMarks.pop() === undefined) text += after;
      };
    },

    length: (): number => text.length,
    toString: (): string => text,
  };
}
