import { Hono } from "hono";
import { AgwException } from "./platform/errors.ts";
import type { AppEnv } from "./platform/route.ts";

/** A mistyped address of a program gets an error, even in a browser. */
const programPaths = /^\/(api|v1|mcp|a2a|openapi|scalar|console|\.well-known)(\/|$)/i;

/** Nothing inline, nothing from elsewhere, and no way to turn a string into markup. */
const contentSecurityPolicy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** The console's built files, and its one page at each address that a browser may open. */
export const consoleFiles = new Hono<AppEnv>()
  .get("/console/assets/*", async (context) => {
    const file = await context.env.ASSETS.fetch(context.req.raw);
    if (file.status === 404) return context.notFound();

    // A file's name holds the hash of its content.
    return withHeader(file, "cache-control", "public, max-age=31536000, immutable");
  })
  .get("*", async (context) => {
    const { req, env } = context;
    const wantsPage = req.path === "/" || req.header("accept")?.includes("text/html");
    if (!wantsPage || programPaths.test(req.path)) return context.notFound();

    const page = await env.ASSETS.fetch(new URL("/console/", req.url));
    if (!page.ok) {
      throw new AgwException("RouteNotFound", "This server was built without its console.");
    }

    return withHeader(page, "content-security-policy", contentSecurityPolicy);
  });

/** The headers of a fetched response are immutable. */
function withHeader(file: Response, name: string, value: string): Response {
  const response = new Response(file.body, file);
  response.headers.set(name, value);

  return response;
}
