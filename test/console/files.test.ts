import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { type Gateway, startGateway, withAssets } from "../support/gateway.ts";

let gateway: Gateway;

// Stand-ins for the built files, which `npm test` does not build.
beforeAll(async () => {
  const directory = await mkdtemp(join(inject("folder"), "assets-"));
  await mkdir(join(directory, "console/assets"), { recursive: true });
  await writeFile(join(directory, "console/index.html"), "<p>The console</p>");
  await writeFile(join(directory, "console/assets/main-1234.js"), "start()");
  await writeFile(join(directory, "console/build.json"), "{}");

  gateway = await startGateway({}, (worker) => withAssets(worker, directory));
});
afterAll(() => gateway?.stop());

const browse = (path, accept = "text/html,*/*") =>
  fetch(gateway.url + path, { headers: { accept } });

test.for(["/", "/login/?error=x", "/dashboard/", "/mcp-servers", "/chat/a/b"])(
  "%s is the page, under a strict policy",
  async (path) => {
    const response = await browse(path);
    const policy = response.headers.get("content-security-policy");

    expect(await response.text()).toBe("<p>The console</p>");
    expect(response.headers.get("cache-control")).toContain("must-revalidate");
    expect(policy).toMatch(/^default-src 'none';.*require-trusted-types-for 'script'$/);
    expect(policy).not.toMatch(/unsafe|\*|https?:/);
  },
);

test("a built file may be cached for good", async () => {
  const response = await browse("/console/assets/main-1234.js", "*/*");

  expect(await response.text()).toBe("start()");
  expect(response.headers.get("cache-control")).toContain("immutable");
});

test.for([
  ["/api/nothing"],
  ["/a2a"],
  ["/console/assets/gone.js"],
  ["/console/build.json"],
  ["/agents", "application/json"],
])("%s is an error, not the page", async ([path, accept]) => {
  expect(await (await browse(path, accept)).json()).toMatchObject({ code: 4040101 });
});
