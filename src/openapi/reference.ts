import { Hono, type MiddlewareHandler } from "hono";
import type { AppEnv } from "../platform/route.ts";
import { readSettings } from "../platform/settings.ts";
import type { ContractsByTag } from "./document.ts";

const documentPath = "/openapi/v1.json";
const scriptPath = "/scalar/standalone.js";

/** Everything that would call one of Scalar's servers is off. */
const configuration = {
  url: documentPath,
  withDefaultFonts: false,
  telemetry: false,
  agent: { disabled: true },
  mcp: { disabled: true },
  hideClientButton: true,
  showDeveloperTools: "never",
  authentication: { preferredSecurityScheme: "apiKey" },
};

const page = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>agw-edge API</title>
    <link rel="icon" href="data:,">
  </head>
  <body>
    <script id="api-reference" data-configuration='${JSON.stringify(configuration)}'></script>
    <script src="${scriptPath}"></script>
  </body>
</html>`;

/** People type their keys into this page, so it may talk to no other server. */
const contentSecurityPolicy =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; " +
  "frame-ancestors 'none'";

const inDevelopment: MiddlewareHandler<AppEnv> = async (context, next) =>
  readSettings(context.env).isDevelopment ? next() : context.notFound();

/** The OpenAPI document of these routes, and Scalar's page for it. */
export function createReference(contractsByTag: ContractsByTag): Hono<AppEnv> {
  let document: object | undefined;

  return new Hono<AppEnv>()
    .get(documentPath, inDevelopment, async (context) => {
      const { createDocument } = await import("./document.ts");
      document ??= createDocument(contractsByTag);

      return context.json(document);
    })
    .get("/scalar", inDevelopment, (context) =>
      context.html(page, 200, { "content-security-policy": contentSecurityPolicy }),
    )
    .get(scriptPath, inDevelopment, async ({ env, req }) => {
      const file = await env.ASSETS.fetch(req.raw);

      // The headers of a fetched response are immutable, and the trace id is still to be added.
      return new Response(file.body, file);
    });
}
