import { setTimeout as sleep } from "node:timers/promises";
import type { Chat } from "../sides/side.ts";
import { now } from "./clock.ts";
import type { Model } from "./model.ts";
import { deltaLength, deltasOf, promptOf, type Script } from "./script.ts";
import { times } from "./statistics.ts";

/** What a client has been shown of one answer. */
export class Screen {
  text = "";
  /** When each delta appeared. */
  readonly shownAt: number[] = [];
  readonly script: Script;

  constructor(script: Script) {
    this.script = script;
  }

  readonly show = (text: string): void => {
    const time = now();

    this.text += text;
    while (this.shownAt.length < this.text.length / deltaLength) this.shownAt.push(time);
  };

  get isFull(): boolean {
    return this.shownAt.length >= this.script.deltas;
  }
}

/** Throws unless the text is the script's answer, character for character. */
export function checkAnswer(text: string, script: Script): void {
  const expected = deltasOf(script).join("");
  if (text === expected) return;

  const at = commonLength(text, expected);
  const [got, wanted] = [text, expected].map((whole) => JSON.stringify(whole.slice(at, at + 20)));

  throw new Error(`An answer differs from the model's at character ${at}: ${got} for ${wanted}.`);
}

/** The length of the start that two texts share. */
export function commonLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;

  return length;
}

/** Runs a turn to its end, and checks the answer. */
export async function runTurn(chat: Chat, script: Script, images?: string[]): Promise<Screen> {
  const screen = new Screen(script);

  await chat.send(promptOf(script), screen.show, images);
  checkAnswer(screen.text, script);

  return screen;
}

/** Starts a turn whose connection is going to be cut. The caller checks the text. */
export function beginTurn(chat: Chat, script: Script): Screen {
  const screen = new Screen(script);
  chat.send(promptOf(script), screen.show).catch(() => {});

  return screen;
}

/** Starts that come all in one instant would measure a burst, and not a steady load. */
const rampMs = 500;

/** Runs turns at once, each in a new conversation on a connection of its own. */
export function runTurns(
  model: Model,
  open: () => Promise<Chat>,
  { turns, deltas }: { turns: number; deltas: number },
): Promise<Screen[]> {
  const running = times(turns, async (index) => {
    await sleep((index * rampMs) / turns);
    const chat = await open();

    return runTurn(chat, model.script(deltas)).finally(chat.close);
  });

  return Promise.all(running);
}

/** For each delta, the milliseconds from the model to the client. */
export async function delaysOf(model: Model, { script, shownAt }: Screen): Promise<number[]> {
  const { sentAt } = await model.report(script);

  return shownAt.map((time, index) => time - Number(sentAt[index]));
}

/** The milliseconds from `start` to the first text, less those that the model took. */
export async function timeToFirstToken(
  model: Model,
  { script, shownAt }: Screen,
  start: number,
): Promise<number> {
  const { requestedAt, sentAt } = await model.report(script);

  return Number(shownAt[0]) - start - (Number(sentAt[0]) - requestedAt);
}
