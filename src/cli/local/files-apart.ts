import type { WorkerOptions } from "miniflare";

const filesWorker = "static-files";

/**
 * Gives a Worker's static files to a second Worker, under the same binding. Miniflare puts a router
 * before a Worker that has files, which adds a quarter to the cost of every request. Ours has no
 * use for it, since it decides itself which files to serve.
 */
export function withFilesApart({ assets, ...worker }: WorkerOptions): WorkerOptions[] {
  if (!assets?.binding) return [{ ...worker, assets }];

  const { binding, directory, assetConfig } = assets;

  return [
    { ...worker, serviceBindings: { ...worker.serviceBindings, [binding]: filesWorker } },
    { name: filesWorker, modules: true, script: "", assets: { directory, assetConfig } },
  ];
}
