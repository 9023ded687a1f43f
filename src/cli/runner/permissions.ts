// An ACP agent's requests for permission, put to a person or answered in their name.

import { randomUUID } from "node:crypto";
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
): Promise<RequestPermissionResponse> {
  if (job.signal.aborted) return cancelled;
  if (policy === "approve") return selected(optionTo("allow", options));

  const call = updates.show(toolCall);
  const isChoice = policy === "dialogs" && options.every(({ kind }) => kind === "allow_once");
  const chosen = await (isChoice ? askToChoose : askToApprove)(job, call, options);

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
  if (JSON.stringify(call.arguments).length > maxArgumentsLength) {
    job.push({ type: "warning", text: `Denied, since it is too large to be shown: ${call.title}` });

    return optionTo("reject", options);
  }

  const reply = await job.ask({ type: "approval", askId: randomUUID(), ...call });

  return reply && optionTo(reply.isApproved ? "allow" : "reject", options);
}

/** Lasting approvals are the gateway's to keep, and to end with the permission mode. */
function optionTo(
  verb: "allow" | "reject",
  options: PermissionOption[],
): PermissionOption | undefined {
  return (
    options.find(({ kind }) => kind === `${verb}_once`) ??
    options.find(({ kind }) => kind === `${verb}_always`)
  );
}

function selected(option: PermissionOption | undefined): RequestPermissionResponse {
  return option ? { outcome: { outcome: "selected", optionId: option.optionId } } : cancelled;
}
