import { confirmAccess } from "../conversations/access.ts";
import { type AgwMessage, controlMessage, toAgwMessage } from "../conversations/agw-messages.ts";
import type { PermissionMode } from "../conversations/interactions.ts";
import { type ConversationKey, callConversation, type Following } from "../conversations/object.ts";
import { isFinal } from "../conversations/records.ts";
import { AgwException, notFound } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import type { Binding } from "./connection.ts";
import { type Command, type CommandOf, toInput } from "./contracts.ts";
import { bareFinish, type Session, startRelay } from "./relay.ts";

export async function dispatchCommand(session: Session, command: Command): Promise<void> {
  // A turn's admission checks the caller in the round trip that it makes anyway.
  if (command.type === "ExecCommand") return exec(session, command);
  if (command.type === "SubscribeTurnCommand") return subscribe(session, command);

  await confirm(session, command.type === "SettingCommand" ? command : undefined);

  switch (command.type) {
    case "SettingCommand":
      return applySettings(session, command);
    case "InterruptCommand":
      return interrupt(session, command);
    case "HumanResponseCommand":
      return answer(session, command);
    case "SteerCommand":
      return steer(session, command);
    case "SetModeCommand":
      return setMode(session, command);
    case "SetPermissionModeCommand":
      return setPermissionMode(session, command);
    case "ResumeCheckpointCommand":
      throw notFound("checkpoint");
  }
}

async function confirm(
  { connection, services }: Session,
  binding: Pick<Binding, "conversationId" | "projectId"> | undefined = connection.state.binding,
): Promise<void> {
  await confirmAccess(services.database, connection.state.caller, binding ?? {});
  connection.update({ checkedAt: Date.now() });
}

export function requireBinding(
  { connection }: Session,
  conversationId?: string,
): Binding & ConversationKey {
  const { binding, caller } = connection.state;

  if (!binding) throw new AgwException("InvalidParam", "Send a SettingCommand first.");
  if (conversationId && conversationId !== binding.conversationId) {
    throw new AgwException(
      "InvalidParam",
      "conversationId is not the one in this connection's settings.",
    );
  }

  return { ...binding, ownerId: caller.userId };
}

function applySettings({ connection }: Session, command: CommandOf<"SettingCommand">): void {
  const { conversationId, projectId, permissionMode } = command;
  const { binding, attached } = connection.state;

  const isSameConversation = binding?.conversationId === conversationId;
  if (attached && !(isSameConversation && binding.permissionMode === permissionMode)) throw busy();

  connection.update({
    binding: { conversationId, projectId, permissionMode, resultOnly: command.resultOnly ?? false },
  });
}

async function exec(session: Session, command: CommandOf<"ExecCommand">): Promise<void> {
  const { connection, services } = session;
  const { caller, hub, attached } = connection.state;
  const { conversationId, agentId, turnId = newId() } = command;

  const binding: Binding = connection.state.binding
    ? requireBinding(session, conversationId)
    : { conversationId, permissionMode: null, resultOnly: false };
  if (attached && attached.turnId !== turnId) throw busy();

  const following = await callConversation(
    services.env,
    { ownerId: caller.userId, conversationId },
    "start",
    {
      caller,
      turnId,
      agentId,
      hub,
      traceId: services.log.traceId,
      input: toInput(command.input),
      projectId: binding.projectId,
      permissionMode: binding.permissionMode,
      resultOnly: binding.resultOnly,
    },
  );

  connection.update({ checkedAt: Date.now() });
  const status = attach(session, binding, following, 0);
  await startRelay(session, following, [status]);
}

async function subscribe(
  session: Session,
  { turnId, cursor }: CommandOf<"SubscribeTurnCommand">,
): Promise<void> {
  const { connection, services } = session;
  const binding = requireBinding(session);
  const { hub } = connection.state;

  // The check runs beside the call, and nothing is sent before it has passed.
  const asking = callConversation(services.env, binding, "follow", { turnId, cursor, hub });
  const [check] = await Promise.allSettled([confirm(session), asking]);

  if (check.status === "rejected") {
    asking.then(({ updates }) => updates.cancel()).catch(() => {});
    throw check.reason;
  }

  const following = await asking;

  connection.push(attach(session, binding, following, cursor));

  // Requests that the client was sent before come again without a number, to restore their cards.
  const identity = { ...following.turn, conversationId: binding.conversationId };
  for (const request of following.pending) connection.push(toAgwMessage(identity, request));

  void startRelay(session, following);
}

/** Gives the permission status that the client is to be sent. */
function attach(
  { connection }: Session,
  binding: Binding,
  { turn }: Following,
  cursor: number,
): AgwMessage {
  // An old turn says nothing about the mode that the user wants now.
  const next = isFinal(turn.status) ? binding.permissionMode : turn.nextPermissionMode;
  const active = isFinal(turn.status) ? next : turn.permissionMode;

  connection.update({
    binding: { ...binding, projectId: turn.projectId, permissionMode: next },
    attached: { turnId: turn.id, cursor, isParked: false },
  });

  return permissionStatus(active, next);
}

async function interrupt(session: Session, command: CommandOf<"InterruptCommand">): Promise<void> {
  const { connection, services } = session;
  const { attached } = connection.state;
  const turnId = command.turnId ?? attached?.turnId;

  if (!turnId) {
    connection.push(controlMessage(newId(), {}, command.reason || "No turn is running."));
    connection.push(bareFinish("interrupted"));
    return;
  }

  const status = await callConversation(services.env, requireBinding(session), "interrupt", turnId);

  // Any finish ends the client's current turn, so one that follows another turn is sent none.
  if (attached?.turnId === turnId) goOn(session);
  else if (!connection.state.attached) connection.push(bareFinish(status ?? "interrupted"));
}

async function answer(session: Session, command: CommandOf<"HumanResponseCommand">): Promise<void> {
  const { connection, services } = session;
  const turnId = command.turnId ?? connection.state.attached?.turnId;

  if (!turnId) {
    connection.push(controlMessage(newId(), {}, "No turn is waiting for an answer."));
    return;
  }

  const binding = requireBinding(session);
  const { scope } = connection.state.caller;

  await callConversation(services.env, binding, "answer", turnId, command.response, scope);
  goOn(session);
}

/** The connection that has moved a waiting turn on need not wait for the ring. */
function goOn(session: Session): void {
  const { attached } = session.connection.state;
  if (!attached?.isParked) return;

  session.connection.update({ attached: { ...attached, isParked: false } });
  void startRelay(session);
}

async function steer(session: Session, command: CommandOf<"SteerCommand">): Promise<void> {
  const binding = requireBinding(session, command.conversationId);
  const input = { ...toInput(command.input), messageId: command.steerId };
  const { scope } = session.connection.state.caller;

  await callConversation(session.services.env, binding, "steer", command.turnId, input, scope);
}

async function setMode(
  session: Session,
  { agentId, mode }: CommandOf<"SetModeCommand">,
): Promise<void> {
  const { connection, services } = session;
  await callConversation(services.env, requireBinding(session), "setMode", agentId, mode);

  connection.push(controlMessage(newId(), { type: "mode-status", agentId, mode }));
}

async function setPermissionMode(
  session: Session,
  { permissionMode }: CommandOf<"SetPermissionModeCommand">,
): Promise<void> {
  const { connection, services } = session;
  const binding = requireBinding(session);
  const active = await callConversation(services.env, binding, "setPermissionMode", permissionMode);

  connection.update({ binding: { ...binding, permissionMode } });
  connection.push(permissionStatus(active, permissionMode));
}

function permissionStatus(active: PermissionMode, next: PermissionMode): AgwMessage {
  return controlMessage(newId(), {
    type: "permission-status",
    activePermissionMode: active,
    nextPermissionMode: next,
    permissionChangePending: active !== next,
  });
}

function busy(): AgwException {
  return new AgwException("ExecutionBusy", "A turn is still running.");
}
