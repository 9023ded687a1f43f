// The JSON API as a program with a key calls it, or a browser with its cookies.

export type Credentials = Record<string, string>;

/** A busy workerd may close an idle connection although a request waits on it, so turns share none. */
export const ownConnection = { connection: "close" };

/** A body is sent as JSON, unless it is a form or a blob. Throws on a status of 400 or more. */
export async function send(
  method: string,
  url: string,
  credentials: Credentials,
  body?: object,
): Promise<Response> {
  const isRaw = body === undefined || body instanceof FormData || body instanceof Blob;

  const response = await fetch(url, {
    method,
    redirect: "manual",
    headers: isRaw ? credentials : { ...credentials, "content-type": "application/json" },
    body: isRaw ? body : JSON.stringify(body),
  });
  if (response.status >= 400) throw new Error(`${url} answered ${await response.text()}`);

  return response;
}

export async function dataOf<Data>(response: Response): Promise<Data> {
  return (await response.json()).data;
}

export function cookiesOf(response: Response): string[] {
  return response.headers.getSetCookie().map((cookie) => cookie.replace(/;.*/, ""));
}

/** What a browser with these cookies sends with a write. */
export async function visit(url: string, cookies: string[] = []): Promise<Credentials> {
  const response = await send("GET", `${url}/api/auth/antiforgery`, { cookie: cookies.join("; ") });
  const { requestToken } = await dataOf<{ requestToken: string }>(response);

  return { cookie: [...cookiesOf(response), ...cookies].join("; "), "x-csrf-token": requestToken };
}

export async function signIn(url: string, password: string): Promise<Credentials> {
  const response = await send("POST", `${url}/api/auth/login`, await visit(url), { password });

  return visit(url, cookiesOf(response));
}

export async function createKey(url: string, login: Credentials, name: string): Promise<string> {
  const response = await send("POST", `${url}/api/auth/tokens`, login, { name });

  return (await dataOf<{ token: string }>(response)).token;
}
