import {
  type Answer,
  type Client,
  type Conversation,
  encodeInput,
  type FollowOptions,
  type Interaction,
  type Schemas,
  type Turn,
  type TurnEvent,
} from "agw-edge/client";
import { createStore, type Store } from "../ui/store.ts";
import {
  type ChatState,
  type Draft,
  emptyChat,
  withEvent,
  withNewestPage,
  withOlderPage,
  withoutArrived,
  withShown,
} from "./state.ts";

/** Messages. A conversation opens with one page, however long it is. */
const pageSize = 20;

export interface ChatPath {
  projectId: string;
  conversationId: string;
}

export interface ChatListener {
  /** A turn has begun or ended. */
  onTurn(): void;
  /** The agent will not see this input, so the user should get it back. */
  onReturned(draft: Draft, error?: unknown): void;
}

export type Choices = Partial<Pick<ChatState, "title" | "agentId" | "mode" | "permissionMode">>;

/** One open conversation: its history, joined to the turn that is running. It knows no React. */
export class Chat {
  readonly path: ChatPath;
  readonly store: Store<ChatState>;

  readonly #client: Client;
  #listener: ChatListener | undefined;
  #turn: Turn | undefined;
  /** Kept between turns, with what the gateway was last told over it. */
  #line: { conversation: Conversation; choices: Choices } | undefined;
  /** Counts what makes a history page that is still on its way out of date. */
  #epoch = 0;

  constructor(client: Client, path: ChatPath, initial: Partial<ChatState>) {
    this.#client = client;
    this.path = path;
    this.store = createStore({ ...emptyChat, ...initial });
  }

  /** Gives the function that closes the chat again. Its turn goes on without it. */
  open(listener: ChatListener): () => void {
    this.#listener = listener;
    if (!this.store.get().isLoaded) void this.catchUp();

    return () => {
      this.#listener = undefined;
      this.#epoch++;
      this.#turn?.close();
      this.#line?.conversation.close();
    };
  }

  choose(choices: Choices): void {
    this.#update(choices);
  }

  /** Reads what has happened elsewhere, and follows the turn that is open. */
  async catchUp({ always = false } = {}): Promise<void> {
    if (this.#turn || !this.#listener) return;

    const epoch = ++this.#epoch;
    const { isLoaded, turnCount } = this.store.get();

    try {
      // A page may hold megabytes of attachments, so it is read again only if there is news.
      const [details, firstPage] = await Promise.all([
        this.#client.get("/api/projects/{projectId}/conversations/{conversationId}", {
          path: this.path,
        }),
        isLoaded && !always ? undefined : this.#readPage(),
      ]);
      const hasNews =
        details.executionCount !== turnCount ||
        details.usage.unsettledTurnIds.length > 0 ||
        this.#hasUnseenEnd;
      const page = firstPage ?? (hasNews ? await this.#readPage() : undefined);
      if (epoch !== this.#epoch) return;

      this.#update({ title: details.title, turnCount: details.executionCount, error: undefined });
      if (!page) return;

      const { targetId, agentMode = "execute" } = details.resumeState ?? {};
      const state = withNewestPage(this.store.get(), page);
      this.store.set({
        ...state,
        isLoaded: true,
        agentId: targetId ?? state.agentId,
        mode: agentMode,
      });
      this.#hangUp();

      const { activeTurn } = page;
      if (activeTurn) void this.#read(this.#connect().follow(activeTurn, this.#followOptions()));
    } catch (error) {
      if (epoch === this.#epoch) this.#update({ error });
    }
  }

  async loadOlder(): Promise<void> {
    const cursor = this.store.get().olderCursor;
    if (!cursor) return;

    const page = await this.#readPage(cursor);
    const state = this.store.get();
    if (state.olderCursor === cursor) this.store.set(withOlderPage(state, page));
  }

  /** Starts a turn, or steers the one that is open. */
  async send(agentId: string, draft: Draft): Promise<void> {
    if (this.#turn) return this.#steer(this.#turn, draft);

    const { mode, permissionMode = null } = this.store.get();
    const told = this.#line?.choices;
    const isModeKnown = told?.agentId === agentId && told.mode === mode;
    if (told?.permissionMode !== permissionMode) this.#hangUp();

    const conversation = this.#connect();
    const turn = conversation.run({
      agentId,
      input: draft,
      mode: isModeKnown ? undefined : mode,
      ...this.#followOptions(),
    });

    this.#line = { conversation, choices: { agentId, mode, permissionMode } };
    this.#update({ agentId, outgoing: [{ id: turn.id, draft, isSteer: false }] });
    await this.#read(turn);
  }

  async answer(interaction: Interaction, answer: Answer): Promise<void> {
    await this.#turn?.answer(interaction, answer);
  }

  async stop(): Promise<void> {
    await this.#turn?.interrupt();
  }

  async #steer(turn: Turn, draft: Draft): Promise<void> {
    const waiting = { id: "", draft, isSteer: true };
    this.#update({ outgoing: [...this.store.get().outgoing, waiting] });

    try {
      waiting.id = await turn.steer(draft);
      this.store.set(withoutArrived(this.store.get()));
    } catch (error) {
      this.#giveBack(
        this.store.get().outgoing.filter((input) => input === waiting),
        error,
      );
    }
  }

  async #read(turn: Turn): Promise<void> {
    this.#epoch++;
    this.#turn = turn;
    this.#update({ turnId: turn.id, connection: "connecting", error: undefined });

    let failure: unknown;
    try {
      for await (const event of turn) {
        if (event.type === "start") await this.#showInput(turn.id);
        this.#actOn(event);
        this.store.set(withEvent(this.store.get(), event));
      }
    } catch (error) {
      failure = error;
    }

    const unsent = this.store.get().outgoing.filter(({ isSteer }) => !isSteer);
    this.#turn = undefined;
    this.#update({ turnId: undefined, connection: "closed" });

    if (failure) this.#hangUp();
    if (unsent.length > 0) this.#giveBack(unsent, failure);
    if (failure && unsent.length === 0) this.#update({ error: failure, outgoing: [] });
    else if (this.store.get().turnCount > 0) await this.catchUp();
  }

  /** The history holds a turn's input, but its events do not. */
  async #showInput(turnId: string): Promise<void> {
    const sent = this.store.get().outgoing.find(({ id }) => id === turnId);
    if (!sent) return;

    const input = await encodeInput(sent.draft, turnId);
    this.store.set(
      withShown(this.store.get(), { ...input, role: "user", additionalProperties: { turnId } }),
    );
  }

  #actOn(event: TurnEvent): void {
    const { outgoing } = this.store.get();

    if (event.type === "mode" && this.#line) this.#line.choices.mode = event.mode;
    if (event.type === "finish") this.#giveBack(outgoing);
    if (event.type === "start" || event.type === "finish") this.#listener?.onTurn();

    // It was sent before a reload, so only the gateway still has it.
    if (event.type === "steer-returned" && outgoing.length === 0) {
      this.#listener?.onReturned({ text: event.text, files: [] });
    }
  }

  #giveBack(inputs: ChatState["outgoing"], error?: unknown): void {
    this.#update({
      outgoing: this.store.get().outgoing.filter((input) => !inputs.includes(input)),
    });
    for (const { draft } of inputs) this.#listener?.onReturned(draft, error);
  }

  /** Whether the last turn has ended, or may have, while it was not being followed. */
  get #hasUnseenEnd(): boolean {
    const { messages, endings } = this.store.get();
    const turnId = messages.at(-1)?.additionalProperties?.turnId;

    return turnId !== undefined && (endings[turnId] ?? "running") === "running";
  }

  #connect(): Conversation {
    const { permissionMode = null } = this.store.get();
    this.#line ??= {
      conversation: this.#client.conversation({ ...this.path, permissionMode }),
      choices: { permissionMode },
    };

    return this.#line.conversation;
  }

  #hangUp(): void {
    this.#line?.conversation.close();
    this.#line = undefined;
  }

  #followOptions(): FollowOptions {
    return { onConnectionChange: (connection) => this.#update({ connection }) };
  }

  #readPage(cursor?: string): Promise<Schemas["HistoryPage"]> {
    return this.#client.get("/api/projects/{projectId}/conversations/{conversationId}/messages", {
      path: this.path,
      query: { direction: "older", cursor, pageSize, turnInputs: false },
    });
  }

  #update(change: Partial<ChatState>): void {
    this.store.set({ ...this.store.get(), ...change });
  }
}
