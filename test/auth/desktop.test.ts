import { describe, expect, test } from "vitest";
import { desktopCodes } from "../../src/auth/tables.ts";
import { createCaller } from "../support/api.ts";
import { newBrowser, newDesktopProof } from "./browser.ts";
import { gateway, octocat, real, scripted, sessionAfter, useSignIn } from "./sign-in-fixtures.ts";

useSignIn();

describe("on the desktop", () => {
  async function getCode(providerId = "real") {
    const { codeVerifier, query } = newDesktopProof();
    const browser = newBrowser(gateway);
    const link = await browser.signIn(providerId, query);
    const code = new URL(link).searchParams.get("code");

    expect(link).toBe(`agw-desktop://auth/complete?code=${code}&state=${query.clientState}`);
    expect(code).toMatch(/^[\w-]{43}$/);
    expect(await browser.session()).toMatchObject({ authenticated: false });

    return { code, codeVerifier };
  }

  const exchange = (grant, app = newBrowser(gateway)) =>
    app.post("/api/auth/desktop/exchange", grant);
  const invalid = { code: 4010005 };

  test.each(["real", "github"])("a code from %s buys an ordinary key, until logout", async (id) => {
    scripted.script.claims = octocat;
    const { token, tokenId, ...user } = await exchange(await getCode(id));
    const app = createCaller(gateway, { key: token });
    const browser = newBrowser(gateway);
    await browser.signIn(id);

    expect(await app.get("/api/auth/session")).toMatchObject({
      ...user,
      accessMode: "bearer",
      loginProvider: id,
    });
    expect(await browser.get("/api/auth/tokens")).toMatchObject([
      {
        id: tokenId,
        name: expect.stringMatching(/^Desktop [\da-f]{32}$/),
        scope: "manage",
        expiresAt: null,
      },
    ]);

    await expect(browser.post("/api/auth/desktop/logout")).rejects.toMatchObject({ code: 4010003 });
    await app.post("/api/auth/desktop/logout");

    await expect(app.get("/api/agents")).rejects.toMatchObject({ code: 4010003 });
    await expect(app.post("/api/auth/desktop/logout")).rejects.toMatchObject({ code: 4010003 });
    expect(await browser.get("/api/auth/tokens")).toEqual([]);
  });

  test("a wrong verifier is refused, and does not use up the code", async () => {
    const grant = await getCode();

    for (const codeVerifier of [newDesktopProof().codeVerifier, "short", undefined]) {
      await expect(exchange({ ...grant, codeVerifier })).rejects.toMatchObject(invalid);
    }
    expect(await exchange(grant)).toMatchObject({ displayName: "Ada" });
  });

  test("a code that is used many times at once buys one key", async () => {
    const grant = await getCode();
    const results = await Promise.allSettled([1, 2, 3, 4, 5, 6].map(() => exchange(grant)));
    const browser = newBrowser(gateway);
    await browser.signIn("real");

    expect(results.map(({ reason }) => reason?.code ?? 0).sort()).toEqual([
      0,
      ...Array(5).fill(4010005),
    ]);
    expect(await browser.get("/api/auth/tokens")).toHaveLength(1);
  });

  test.each([
    ["has expired", { expireTime: new Date().toISOString() }],
    ["came through a provider that is now off", { loginProvider: "off" }],
  ])("a code is refused if it %s", async (_, change) => {
    const grant = await getCode();
    await gateway.database().update(desktopCodes).set(change);

    await expect(exchange(grant)).rejects.toMatchObject(invalid);
  });

  test("a code does not outlast the disabling of its user", async () => {
    const grant = await getCode();
    const { userId: id } = await sessionAfter("real");
    const admin = await gateway.admin();

    for (const isDisabled of [true, false]) {
      await admin.put("/api/users", { id, isDisabled });
      await expect(exchange(grant)).rejects.toMatchObject(invalid);
    }
  });

  test("five wrong codes block even the right one", async () => {
    const grant = await getCode();
    const app = newBrowser(gateway);

    for (let count = 0; count < 5; count++) {
      await expect(exchange({ ...grant, code: "guess" }, app)).rejects.toMatchObject(invalid);
    }
    await expect(exchange(grant, app)).rejects.toMatchObject({ code: 4290001 });
  });

  test("a failure goes to the app, with its state", async () => {
    const { query } = newDesktopProof();
    real.account = undefined;

    expect(await newBrowser(gateway).signIn("real", query)).toBe(
      `agw-desktop://auth/complete?error=authorization-denied&state=${query.clientState}`,
    );
  });

  test("a local port gets the code only through a page that names the account and asks", async () => {
    const { codeVerifier, query } = newDesktopProof();
    const browser = newBrowser(gateway);
    real.account.name = "<b>Ada</b>";

    const callback = await browser.authorize({ providerId: "real", ...query, loopbackPort: 50123 });
    const { status, headers, body } = await browser.raw("GET", callback);
    const link = (id) =>
      new RegExp(`id="${id}" href="(.*?)"`).exec(body)[1].replaceAll("&amp;", "&");
    const code = new URL(link("allow")).searchParams.get("code");

    expect(status).toBe(200);
    expect(body).toContain("&lt;b&gt;Ada&lt;/b&gt; (ada@example.com)");
    expect(headers.get("content-security-policy")).toMatch(
      /default-src 'none'.*frame-ancestors 'none'/,
    );
    expect(headers.get("cache-control")).toBe("no-store");
    expect(link("allow")).toBe(
      `http://127.0.0.1:50123/callback?code=${code}&state=${query.clientState}`,
    );
    expect(link("cancel")).toBe(
      `http://127.0.0.1:50123/callback?error=authorization-denied&state=${query.clientState}`,
    );
    expect(await exchange({ code, codeVerifier })).toMatchObject({ displayName: "<b>Ada</b>" });
  });
});
