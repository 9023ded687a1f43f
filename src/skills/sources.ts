import { bind } from "../platform/binding.ts";
import { readAtMost } from "../platform/bodies.ts";
import { formatLimit, MiB } from "../platform/bytes.ts";
import { AgwException } from "../platform/errors.ts";
import { invalidField } from "../platform/fields.ts";
import { checkOutboundUrl, createOutboundFetch } from "../platform/outbound.ts";
import type { Settings } from "../platform/settings.ts";
import { type SkillForm, SkillLabel } from "./contracts.ts";
import { manifestPath, type SkillFiles } from "./files.ts";

export const maxArchiveBytes = 16 * MiB;
const downloadTimeoutMs = 30_000;

/** What a form makes of a skill. */
interface SkillSource extends SkillLabel {
  remoteUrl: string | null;
  sourceDigest: string | null;
  /** Absent if the form had no archive. */
  files?: SkillFiles;
}

export async function readLocalSkill(form: SkillForm): Promise<SkillSource> {
  if (form.RemoteUrl) {
    throw invalidField("RemoteUrl", "is only for a Remote skill", "SkillKindInvalid");
  }

  const label = bind(SkillLabel, { name: form.Name, description: form.Description });
  const archive = archiveIn(form);
  const content = archive ? await unpack(archive, label.name, label) : label;

  return { ...content, remoteUrl: null, sourceDigest: form.SourceDigest || null };
}

export async function readRemoteSkill(settings: Settings, form: SkillForm): Promise<SkillSource> {
  if (!form.RemoteUrl) throw invalidField("RemoteUrl", "is required", "RemoteSkillUrlRequired");

  const url = checkOutboundUrl(settings, form.RemoteUrl, "RemoteSkillUrlInvalid");
  if (archiveIn(form)) {
    throw invalidField("Archive", "is only for a Local skill", "RemoteSkillArchiveNotAllowed");
  }

  const content = await unpack(await download(settings, url), url.hash.slice(1)).catch((error) => {
    throw error instanceof AgwException ? unusable(error.message) : error;
  });

  return { ...content, remoteUrl: url.href, sourceDigest: null };
}

function archiveIn({ Archive: archive, SourceDigest: digest }: SkillForm): Blob | undefined {
  if (archive?.size === 0) throw invalidField("Archive", "is empty", "SkillArchiveCannotBeEmpty");
  if (digest && !archive) {
    throw invalidField("SourceDigest", "needs an Archive", "SkillSourceDigestRequiresArchive");
  }

  return archive as Blob | undefined;
}

/** Without a label, SKILL.md must give one. */
async function unpack(
  archive: Blob,
  folder: string,
  givenLabel?: SkillLabel,
): Promise<SkillLabel & { files: SkillFiles }> {
  const { unpackSkill } = await import("./archive.ts");
  const { parseManifest, writeManifest } = await import("./manifest.ts");

  const files = await unpackSkill(await archive.bytes(), folder);
  const manifest = parseManifest(files.get(manifestPath) ?? new Uint8Array());
  const { frontMatter } = manifest;
  const label =
    givenLabel ??
    bind(SkillLabel, {
      name: frontMatter.get("name"),
      description: frontMatter.get("description"),
    });

  return { ...label, files: files.set(manifestPath, writeManifest(manifest, label)) };
}

async function download(settings: Settings, url: URL): Promise<Blob> {
  const failed = (reason: string): AgwException =>
    new AgwException("RemoteSkillFetchFailed", `The download from ${url.origin} failed. ${reason}`);

  const broke = (error: Error): never => {
    if (error instanceof AgwException) throw failed(error.message);

    throw failed(
      error.name === "TimeoutError"
        ? `It took over ${downloadTimeoutMs / 1000} s.`
        : "The server could not be reached, or broke off.",
    );
  };

  const response = await createOutboundFetch(settings)(url, {
    headers: { "user-agent": "agw-edge" },
    signal: AbortSignal.timeout(downloadTimeoutMs),
  }).catch(broke);

  if (!response.ok) {
    await response.body?.cancel();
    throw failed(`The server answered HTTP ${response.status}.`);
  }

  const archive = await readAtMost(response, maxArchiveBytes).catch(broke);
  if (!archive) throw unusable(`It is larger than ${formatLimit(maxArchiveBytes)}.`);

  return archive;
}

function unusable(reason: string): AgwException {
  return new AgwException("RemoteSkillResponseInvalid", `The download is not a skill. ${reason}`);
}
