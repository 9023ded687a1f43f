import { eq } from "drizzle-orm";
import { describe, expect, test } from "vitest";
import { credentials, failures } from "../../src/auth/tables.ts";
import { createCaller } from "../support/api.ts";
import { adminPassword, useGateway } from "../support/gateway.ts";
import { openHub } from "../support/hub.ts";
import { newBrowser } from "./browser.ts";
import { changeCredentials, hoursFromNow, unauthenticated } from "./fixtures.ts";

const server = useGateway();

const logIn = (browser, password) => browser.post("/api/auth/login", { password });
const wrongPassword = { code: 4010004 };
const blocked = { code: 4290001 };

async function signedIn(password = adminPassword) {
  const browser = newBrowser(server.gateway);
  await logIn(browser, password);

  return browser;
}

async function sessionWith(headers) {
  const { body } = await createCaller(server.gateway).raw("GET", "/api/auth/session", { headers });

  return body.data;
}

describe("a login", () => {
  test("is a cookie that scripts cannot read, and that the browser drops when it closes", async () => {
    const browser = newBrowser(server.gateway);
    const { headers } = await browser.send("POST", "/api/auth/login", {
      password: ` ${adminPassword}\n`,
    });

    expect(headers.get("set-cookie")).toMatch(
      /^agw\.session=[\w-]{43}; Path=\/; HttpOnly; SameSite=Lax$/,
    );
    expect(await browser.session()).toEqual({
      authenticated: true,
      accessMode: "cookie",
      apiMajorVersion: 1,
      userId: "1001",
      displayName: "admin",
      loginProvider: null,
      isAdmin: true,
      scope: "manage",
    });
  });

  test("beats a key on the same request, and neither token passes for the other", async () => {
    const cookie = (await signedIn()).cookieHeader();
    const { key, userId } = await server.gateway.addUser();
    const authorization = `bEARER ${key}`;
    const [loginToken] = /(?<=agw\.session=)[^;]+/.exec(cookie);
    const anonymous = { accessMode: "anonymous", userId: null, isAdmin: false };

    expect(await sessionWith({ cookie, authorization })).toMatchObject({ userId: "1001" });
    expect(await sessionWith({ cookie: "agw.session=old", authorization })).toMatchObject({
      userId,
    });
    expect(await sessionWith({ authorization: `Bearer ${loginToken}` })).toMatchObject(anonymous);
    expect(await sessionWith({ cookie: `agw.session=${key}` })).toMatchObject(anonymous);
  });

  test("ends at logout, with its copies and its socket, and no other login does", async () => {
    const [browser, other] = [await signedIn(), await signedIn()];
    const [hub, otherHub] = [
      await openHub(server.gateway, browser),
      await openHub(server.gateway, other),
    ];
    const cookie = browser.cookieHeader();

    await browser.post("/api/auth/logout");

    expect(browser.cookieHeader()).not.toContain("agw.session");
    expect(await sessionWith({ cookie })).toMatchObject({ authenticated: false });
    expect(String(await hub.closed)).toContain("4010003");
    await expect(browser.post("/api/auth/logout")).rejects.toMatchObject(unauthenticated);
    await otherHub.dispatch("Interrupt");
  });

  test("ends when another takes its place in the browser", async () => {
    const browser = await signedIn();
    const cookie = browser.cookieHeader();
    await logIn(browser, adminPassword);

    expect(await sessionWith({ cookie })).toMatchObject({ authenticated: false });
  });

  test("is renewed by use, but not past 30 days, and ends when it expires", async () => {
    const database = server.gateway.database();
    const isLogin = eq(credentials.kind, "login");
    await database.delete(credentials).where(isLogin);

    const age = (change) => changeCredentials(server.gateway, "kind", "login", change);
    const expiry = async () =>
      (await database.select().from(credentials).where(isLogin))[0].expireTime;
    const browser = await signedIn();

    await age({ expireTime: hoursFromNow(5) });
    await browser.session();
    await expect.poll(async () => (await expiry()) > hoursFromNow(11)).toBe(true);

    const expireTime = hoursFromNow(5);
    await age({ expireTime, createTime: hoursFromNow(-30 * 24 + 6) });
    await browser.session();
    await browser.session();
    expect(await expiry()).toBe(expireTime);

    await age({ expireTime: hoursFromNow(0) });
    await expect(browser.get("/api/agents")).rejects.toMatchObject(unauthenticated);
  });
});

describe("wrong passwords", () => {
  test("tell at most five guesses that they are wrong, however many come at once", async () => {
    const browser = newBrowser(server.gateway);
    await browser.get("/api/auth/antiforgery");
    const guesses = await Promise.allSettled([..."12345678"].map((guess) => logIn(browser, guess)));

    expect(guesses.map(({ reason }) => reason.code).sort()).toEqual([
      ...Array(5).fill(wrongPassword.code),
      ...Array(3).fill(blocked.code),
    ]);
  });

  test("block one network for 15 minutes, through a restart, wherever they were typed", async () => {
    const browser = await signedIn();
    const change = { currentPassword: "a guess", newPassword: "never to be set" };

    for (let count = 0; count < 4; count++) {
      await expect(browser.put("/api/auth/password", change)).rejects.toMatchObject(wrongPassword);
    }
    await logIn(browser, adminPassword);
    await expect(logIn(browser, "a guess")).rejects.toMatchObject(wrongPassword);
    await server.gateway.restart();

    const neighbour = createCaller(server.gateway, {
      address: browser.address.replace("::1", "::2"),
    });
    const { body, headers } = await neighbour.send("POST", "/api/auth/login", {
      password: adminPassword,
    });

    expect(body).toMatchObject(blocked);
    expect(Number(headers.get("retry-after"))).toBeGreaterThan(780);
    expect(Number(headers.get("retry-after"))).toBeLessThanOrEqual(900);
    await signedIn();

    await server.gateway
      .database()
      .update(failures)
      .set({ expireTime: hoursFromNow(0) });
    await logIn(neighbour, adminPassword);
  });
});

test("a new password ends logins and their sockets but no key, and a new setting resets it", async () => {
  const [browser, other] = [await signedIn(), await signedIn()];
  const hub = await openHub(server.gateway, other);
  const change = (newPassword) =>
    browser.put("/api/auth/password", { currentPassword: adminPassword, newPassword });

  await expect(change("7 chars")).rejects.toMatchObject({ code: 4000001 });
  await change("crème brûlée".normalize("NFC"));

  expect(String(await hub.closed)).toContain("4010003");
  for (const ended of [browser, other]) {
    await expect(ended.get("/api/agents")).rejects.toMatchObject(unauthenticated);
  }
  await expect(signedIn()).rejects.toMatchObject(wrongPassword);
  expect(await server.api.get("/api/agents")).toEqual([]);

  const later = await signedIn("crème brûlée".normalize("NFD"));
  await server.gateway.restart({ AGW_ADMIN_PASSWORD: "set after the loss" });
  await signedIn("set after the loss");

  await expect(later.get("/api/agents")).rejects.toMatchObject(unauthenticated);
  await expect(signedIn("crème brûlée")).rejects.toMatchObject(wrongPassword);
});
