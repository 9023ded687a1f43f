// The loop of `agw chat` and `agw attach`: read a message, watch its turn, and again.
import type {
  AgentMode,
  Conversation,
  FollowOptions,
  Turn,
  TurnPosition,
} from "../../client/index.ts";
import { CommandError, describeFailure } from "../failure.ts";
import { Keyboard } from "../terminal/keyboard.ts";
import { permissionModes, readAttachment } from "./options.ts";
import { TurnView } from "./view.ts";
import { watchTurn } from "./watching.ts";

const modeNames = Object.keys(permissionModes).join(", ");

const help = `/file PATH          attach a file to the next message
/plan, /execute     let the agent only plan, or also act
/permissions MODE   ${modeNames}
/exit               leave
End a line with \\ to go on in the next. During a turn, Ctrl-C stops it and Ctrl-D leaves it running.`;

export class Chat {
  readonly view = new TurnView({ isLive: true });
  /** For the next turn. The gateway keeps it from then on. */
  mode: AgentMode | undefined;

  readonly #keyboard = new Keyboard();
  readonly #conversation: Conversation;
  readonly #agentId: string;
  #files: File[] = [];
  #hasTurn = false;
  #isOver = false;

  constructor(conversation: Conversation, agentId: string) {
    this.#conversation = conversation;
    this.#agentId = agentId;
  }

  /** Until the user leaves. A turn that is already open is followed first. */
  async hold(openTurn?: TurnPosition | null): Promise<void> {
    const conversation = this.#conversation;

    try {
      if (openTurn) await this.#watch((options) => conversation.follow(openTurn, options));

      while (!this.#isOver) {
        console.error();
        const message = await this.#keyboard.readMessage();
        if (message === undefined) break;

        await this.#take(message).catch((error) => this.view.note(describeFailure(error), "red"));
      }
    } finally {
      conversation.close();
    }

    if (this.#hasTurn) this.view.note(`To come back: agw attach ${conversation.id}`);
  }

  /** A message may well begin with a path, such as /etc/hosts, which is no command. */
  async #take(message: string): Promise<void> {
    const [, command, argument = ""] = /^\/([a-z]+)(?: +(.*))?$/i.exec(message.trim()) ?? [];

    if (command) await this.#obey(command.toLowerCase(), argument);
    else if (message.trim() || this.#files.length > 0) await this.#say(message);
  }

  async #say(text: string): Promise<void> {
    const turn = { agentId: this.#agentId, input: { text, files: this.#files }, mode: this.mode };
    this.#files = [];

    // A mode holds on after a turn that was refused, which may never have reached the gateway.
    if (await this.#watch((options) => this.#conversation.run({ ...turn, ...options }))) {
      this.mode = undefined;
    }
  }

  /** Whether the turn went well. A failure is shown, and the chat goes on. */
  async #watch(begin: (options: FollowOptions) => Turn): Promise<boolean> {
    let turn: Turn | undefined;

    try {
      const { status } = await watchTurn(
        (options) => {
          turn = begin(options);
          return turn;
        },
        this.view,
        this.#keyboard,
      );

      this.#isOver = status === "left";
      if (status === "interrupted") this.view.note("Stopped.");
      if (status === "left") this.view.note("The turn goes on without you.");

      return true;
    } catch (error) {
      this.view.note(describeFailure(error), "red");
      return false;
    } finally {
      this.#hasTurn ||= Boolean(turn?.cursor);
    }
  }

  async #obey(command: string, argument: string): Promise<void> {
    switch (command) {
      case "help":
        return this.view.note(help);

      case "exit":
      case "quit":
        this.#isOver = true;
        return;

      case "plan":
      case "execute":
        this.mode = command;
        return this.view.note(`The next turn is in ${command} mode.`);

      case "permissions": {
        const name = argument.toLowerCase();
        const [, mode] = Object.entries(permissionModes).find(([key]) => key === name) ?? [];
        if (!mode) throw new CommandError(`Choose from: ${modeNames}`);

        await this.#conversation.setPermissionMode(mode);
        return this.view.note(`Permissions from the next turn: ${name}.`);
      }

      case "file": {
        if (!argument) throw new CommandError("Name the file: /file PATH");

        // A terminal puts quotes around a file that is dropped on it.
        const file = await readAttachment(argument.replace(/^(["'])(.*)\1$/, "$2"));
        this.#files.push(file);
        return this.view.note(`${file.name} goes with the next message.`);
      }

      default:
        throw new CommandError(`There is no /${command}. /help lists the commands.`);
    }
  }
}
