import { DurableObject } from "cloudflare:workers";
import { confirmCaller } from "../auth/credentials.ts";
import { fitsIn } from "../platform/bytes.ts";
import type { Env } from "../platform/env.ts";
import { findException } from "../platform/errors.ts";
import { createLog } from "../platform/log.ts";
import { type Outcome, settle } from "../platform/outcome.ts";
import { createServices } from "../platform/services.ts";
import { within } from "../platform/time.ts";
import { type Candidate, choose, runnerUnavailable, suitableFor } from "./choice.ts";
import { callerHeader } from "./connect.ts";
import type { Runner } from "./contracts.ts";
import { Line, type LineState } from "./line.ts";
import type { Need, RunnerHubObject } from "./object.ts";
import * as protocol from "./protocol.ts";
import { type Entry, maxRunners, Roster, toRunner } from "./roster.ts";

/** A deploy closes every socket, and a runner is back within this time. */
const returnMs = 10_000;

/** A socket whose other end has lost its network stays open, and falls silent. */
const maxSilenceMs = 3 * protocol.pingIntervalMs;

const keyCheckIntervalMs = 60_000;

const keyEnded = "Its API key is no longer valid.";

/** Holds one user's runners. It hibernates whenever no turn listens to any of them. */
export class RunnerHub extends DurableObject<Env> implements RunnerHubObject {
  readonly #services = createServices(this.env, createLog());
  readonly #roster = new Roster(this.ctx.storage.kv);
  readonly #lines = new WeakMap<WebSocket, Line>();
  readonly #awaitingNews = new Set<() => void>();
  #patrol: ReturnType<typeof setTimeout> | undefined;

  override fetch(request: Request): Response {
    const { 0: client, 1: socket } = new WebSocketPair();
    const caller = JSON.parse(request.headers.get(callerHeader) ?? "");

    // The key may have been revoked since the Worker checked it, so its first use checks it again.
    const state: LineState = { caller, openedAt: Date.now(), checkedAt: 0, runningJobs: 0 };

    this.ctx.acceptWebSocket(socket);
    this.ctx.setWebSocketAutoResponse(
      new WebSocketRequestResponsePair(protocol.ping, protocol.pong),
    );
    socket.serializeAttachment(state);

    return new Response(null, { status: 101, webSocket: client });
  }

  override webSocketMessage(socket: WebSocket, text: string | ArrayBuffer): void {
    const line = this.#lineOf(socket);
    const message = protocol.readMessage(protocol.RunnerMessage, String(text));
    const { runner } = line.state;

    if (!line.isOpen) return;
    line.heardAt = Date.now();

    if (message?.type === "offer") {
      this.#enrol(line, message.offer);
    } else if (!message || !runner) {
      this.#dismiss(line, "It has sent a message that the gateway cannot read.");
    } else if (message.type === "events") {
      line.pass(message);
      this.#patrolWhileFollowed();
    } else if (message.type === "load") {
      line.update({ runningJobs: message.runningJobs });
    } else {
      const left = new Set(this.#roster.jobsToEnd(runner.name));

      for (const jobId of message.jobIds) left.delete(jobId);
      this.#roster.setJobsToEnd(runner.name, [...left]);
    }
  }

  override webSocketClose(socket: WebSocket, code?: number): void {
    this.#drop(this.#lineOf(socket), code === protocol.quitCode);
  }

  override webSocketError(socket: WebSocket): void {
    this.webSocketClose(socket);
  }

  list(): Promise<Outcome<Runner[]>> {
    return settle(createLog(), async () => {
      await this.#inspect();

      return this.#roster
        .all()
        .map((entry) => toRunner(entry, this.#lineTo(entry.offer)?.state.runningJobs ?? 0))
        .sort((one, other) => one.name.localeCompare(other.name));
    });
  }

  find(need: Need): Promise<Outcome<protocol.Offer>> {
    return settle(createLog(), async () => {
      await this.#inspect();

      const offer = await this.#choose(need);
      const mcpServers = offer.mcpServers.filter(
        ({ name }) => need.kind === "MCP server" && protocol.isSameName(name, need.name),
      );

      return { ...offer, mcpServers };
    });
  }

  follow(
    runner: protocol.RunnerAddress,
    command: protocol.Follow,
  ): Promise<Outcome<ReadableStream | undefined>> {
    return settle(createLog(), async () => {
      await this.#inspect();
      await this.#until(
        () => this.#lineTo(runner) !== undefined || this.#hasEnded(runner),
        Math.min(returnMs, this.#services.settings.runnerPatienceMs),
      );

      if (this.#hasEnded(runner)) {
        throw runnerUnavailable(
          `The runner ${runner.name} has stopped since this work began. Check what was done ` +
            "there, and ask again while it runs.",
        );
      }

      const stream = this.#lineTo(runner)?.follow(command);
      this.#patrolWhileFollowed();

      return stream;
    });
  }

  async end(runner: protocol.RunnerAddress, jobIds: string[]): Promise<void> {
    if (this.#hasEnded(runner)) return;

    // Kept until the runner confirms it, since a socket that looks open may lead nowhere.
    this.#roster.setJobsToEnd(runner.name, [...this.#roster.jobsToEnd(runner.name), ...jobIds]);

    const line = this.#lineTo(runner);
    line?.dropFollowers(jobIds);
    line?.send({ type: "end", jobIds });
    this.#patrolWhileFollowed();
  }

  async cutOff(credentialIds?: string[]): Promise<void> {
    for (const line of this.#open()) {
      const isMeant = credentialIds?.includes(line.state.caller.credentialId) ?? true;
      if (isMeant) this.#dismiss(line, keyEnded);
    }
  }

  async #choose(need: Need): Promise<protocol.Offer> {
    const { begunWith } = need;
    const own = begunWith && !this.#hasEnded(begunWith) && this.#roster.get(begunWith.name);
    if (own) return own.offer;

    const candidates = (): (Entry & Candidate)[] =>
      this.#roster.all().map((entry) => ({ ...entry, isOnline: entry.leaveTime === undefined }));

    // Until the last is back: the first to return may not be the only one that fits.
    await this.#until(() =>
      suitableFor(need, candidates()).every(
        ({ leaveTime = 0, hasQuit }) => hasQuit || Date.now() - leaveTime >= returnMs,
      ),
    );

    return choose(need, candidates());
  }

  #enrol(line: Line, offer: protocol.Offer): void {
    const { name, instanceId } = offer;

    this.#noteAbsences();
    const known = this.#roster.get(name);
    const holder = known && this.#lineTo(known.offer);

    if (holder && known.offer.instanceId !== instanceId) {
      this.#dismiss(line, "Another runner of that name is connected. Give this one a --name.");
    } else if (!fitsIn(JSON.stringify(offer), protocol.maxOfferBytes)) {
      this.#dismiss(line, "The tool lists of its MCP servers are larger than 1 MiB.");
    } else if (!this.#roster.makeRoomFor(name)) {
      this.#dismiss(line, `A user may have at most ${maxRunners} runners connected.`);
    } else {
      if (holder !== line) holder?.close();

      line.update({ runner: { name, instanceId } });
      this.#roster.save({ offer, connectTime: line.state.openedAt });

      line.send({ type: "end", jobIds: this.#roster.jobsToEnd(name) });
      line.send({ type: "welcome" });
      this.#announce();
    }
  }

  #dismiss(line: Line, reason: string): void {
    this.#drop(line, true, protocol.dismissedCode, reason);
  }

  #drop(line: Line, hasQuit: boolean, code?: number, reason?: string): void {
    const { runner } = line.state;
    const entry = runner && this.#roster.get(runner.name);

    line.close(code, reason);
    if (entry) this.#roster.save({ ...entry, leaveTime: Date.now(), hasQuit });

    this.#patrolWhileFollowed();
    this.#announce();
  }

  /** An idle socket runs no timer, so its silence and its key's expiry are found when it is needed. */
  async #inspect(): Promise<void> {
    for (const line of this.#open()) {
      if (Date.now() - line.state.checkedAt < keyCheckIntervalMs) continue;

      try {
        await confirmCaller(this.#services.database, line.state.caller);
        line.update({ checkedAt: Date.now() });
      } catch (error) {
        if (findException(error)?.kind !== "AuthenticationRequired") throw error;
        this.#dismiss(line, keyEnded);
      }
    }

    this.#noteAbsences();
  }

  #noteAbsences(): void {
    for (const line of this.#open()) {
      const pingedAt = this.ctx.getWebSocketAutoResponseTimestamp(line.socket)?.getTime() ?? 0;
      const heardAt = Math.max(pingedAt, line.heardAt, line.state.openedAt);

      if (Date.now() - heardAt > maxSilenceMs) this.#drop(line, false);
    }

    // A restart closes sockets without telling.
    for (const entry of this.#roster.all()) {
      if (entry.leaveTime === undefined && !this.#lineTo(entry.offer)) {
        this.#roster.save({ ...entry, leaveTime: Date.now() });
      }
    }
  }

  /** A timer would keep the object awake, so there is one only while a stream does so anyway. */
  #patrolWhileFollowed(): void {
    if (this.#open().some((line) => line.isFollowed)) {
      this.#patrol ??= setTimeout(async () => {
        await settle(createLog(), () => this.#inspect());
        this.#patrol = undefined;
        this.#patrolWhileFollowed();
      }, protocol.pingIntervalMs);
    } else if (this.#patrol !== undefined) {
      clearTimeout(this.#patrol);
      this.#patrol = undefined;
    }
  }

  /** Waits until runners have come or gone so that the condition holds, or the time is up. */
  async #until(isMet: () => boolean, milliseconds = returnMs): Promise<void> {
    if (isMet()) return;

    const { promise, resolve } = Promise.withResolvers<void>();
    const check = (): void => (isMet() ? resolve() : undefined);

    this.#awaitingNews.add(check);
    await within(milliseconds, () => promise).catch(() => {});
    this.#awaitingNews.delete(check);
  }

  #announce(): void {
    for (const check of this.#awaitingNews) check();
  }

  #hasEnded({ name, instanceId }: protocol.RunnerAddress): boolean {
    const entry = this.#roster.get(name);

    return entry?.offer.instanceId !== instanceId || entry.hasQuit === true;
  }

  #lineTo({ instanceId }: protocol.RunnerAddress): Line | undefined {
    return this.#open().find(({ state }) => state.runner?.instanceId === instanceId);
  }

  #open(): Line[] {
    return this.ctx
      .getWebSockets()
      .map((socket) => this.#lineOf(socket))
      .filter((line) => line.isOpen);
  }

  #lineOf(socket: WebSocket): Line {
    const line = this.#lines.get(socket) ?? new Line(socket);
    this.#lines.set(socket, line);

    return line;
  }
}
