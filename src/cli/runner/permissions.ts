// An ACP agent's requests for permission, put to a person or answered in their name.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type {
  PermissionOption,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from "@agentclientprotocol/sdk/unstable";
import type { Job } from "./job.ts";
import { type Call, maxArgumentsLength, type Updates } from "./updates.ts";

export interface Asking {
  job: Job;
  updates: Updates;
  /** `approve`: under full access. `dialogs`: its requests are an extension's questions. */
  policy: "ask" | "approve" | "dialogs";
}

export const cancelled: RequestPermissionResponse = { outcome: { outcome: "cancelled" } };

export async function askPermission(
  { job, updates, policy }: Asking,
  { toolCall, options }: RequestPermissionRequest,
  withdrawal: AbortSignal,
): Promise<RequestPermissionResponse> {
  if (job.signal.aborted || withdrawal.aborted) return cancelled;

  const approval = optionTo("allow", options);
  if (policy === "approve" && approval) return selected(approval);

  const call = updates.show(toolCall);
  const isChoice = policy === "dialogs" && options.every(({ kind }) => kind === "allow_once");
  const choosing = (isChoice ? askToChoose : askToApprove)(job, call, options);
  const chosen = await unlessWithdrawn(choosing, withdrawal, job, call.title);

  if (withdrawal.aborted) return cancelled;
  if (!chosen?.kind.startsWith("allow")) updates.noteDenial(toolCall);

  // No tool stands behind a dialog, so the agent reports no end of it.
  if (policy === "dialogs") {
    updates.take({
      sessionUpdate: "tool_call_update",
      toolCallId: toolCall.toolCallId,
      status: "completed",
      rawOutput: chosen?.name ?? "",
    });
  }

  return selected(chosen);
}

/** Gives nothing as soon as the agent takes its request back, so that it can go on. */
export async function unlessWithdrawn<Answer>(
  answer: Promise<Answer>,
  withdrawal: AbortSignal,
  job: Job,
  title: string,
): Promise<Answer | undefined> {
  const first = await Promise.race([answer, once(withdrawal, "abort").then(() => undefined)]);
  if (!withdrawal.aborted) return first;

  // The gateway reads no events while it waits for a person, so this shows after their answer.
  job.push({ type: "warning", text: `The agent had withdrawn its request: ${title}` });

  return undefined;
}

async function askToChoose(
  job: Job,
  { callId, title }: Call,
  options: PermissionOption[],
): Promise<PermissionOption | undefined> {
  const choices = options.map(({ name }) => ({ label: name, description: name }));
  const questions = [{ question: title, header: "Choice", options: choices }];
  const reply = await job.ask({ type: "questions", askId: randomUUID(), callId, questions });

  return options.find(({ name }) => name.trim() === reply?.answers?.[title.trim()]);
}

async function askToApprove(
  job: Job,
  call: Call,
  options: PermissionOption[],
): Promise<PermissionOption | undefined> {
  const obstacle = obstacleTo(call, options);

  if (obstacle) {
    job.push({ type: "warning", text: `Denied, since ${obstacle}: ${call.title}` });

    return optionTo("reject", options);
  }

  const reply = await job.ask({ type: "approval", askId: randomUUID(), ...call });

  return reply && optionTo(reply.isApproved ? "allow" : "reject", options);
}

function obstacleTo(call: Call, options: PermissionOption[]): string | undefined {
  if (!optionTo("allow", options)) return "the agent offers no approval for this call alone";
  if (JSON.stringify(call.arguments).length > maxArgumentsLength) {
    return "it is too large to be shown";
  }

  return undefined;
}

/**
 * Never a lasting answer: the agent may store that in its settings, where it would outlive the
 * conversation and its permission mode. Grants are the gateway's to keep.
 */
function optionTo(
  verb: "allow" | "reject",
  options: PermissionOption[],
): PermissionOption | undefined {
  return options.find(({ kind }) => kind === `${verb}_once`);
}

function selected(option: PermissionOption | undefined): RequestPermissionResponse {
  return option ? { outcome: { outcome: "selected", optionId: option.optionId } } : cancelled;
}
