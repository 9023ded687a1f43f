import { checkResponse } from "../openapi/conformance.ts";

export type Caller = ReturnType<typeof createCaller>;

/**
 * A caller of the JSON API, with a key or, like a browser, with cookies and the CSRF flow.
 * `address` is where the gateway takes it to be. It throws on any answer that the OpenAPI document
 * does not allow.
 */
export function createCaller(
  server: { url: string },
  { key, address }: { key?: string; address?: string } = {},
) {
  const cookies = new Map();

  /** Sends exactly what it is given. Gives `{status, headers, body}`. */
  async function raw(method, path, { body, headers }: { body?: BodyInit; headers?: object } = {}) {
    const response = await fetch(server.url + path, {
      method,
      body,
      redirect: "manual",
      headers: {
        ...(key && { authorization: `Bearer ${key}` }),
        ...(address && { "cf-connecting-ip": address }),
        ...(cookies.size > 0 && { cookie: cookieHeader() }),
        ...headers,
      },
    });

    for (const cookie of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(cookie);
      if (value) cookies.set(name, value);
      else cookies.delete(name);
    }

    const text = await response.text();
    const isJson = /[/+]json\b/.test(response.headers.get("content-type"));

    const answer = {
      status: response.status,
      headers: response.headers,
      body: isJson && text ? JSON.parse(text) : text,
    };

    checkResponse(method, path, answer);

    return answer;
  }

  /** Sends a value as JSON, or a form as it is. Gives `{status, headers, body}`. */
  async function send(method, path, value?) {
    const isJson = value !== undefined && !(value instanceof FormData);
    const headers = isJson ? { "content-type": "application/json" } : {};

    if (!key && method !== "GET") {
      headers["x-csrf-token"] = (await raw("GET", "/api/auth/antiforgery")).body.data.requestToken;
    }

    return raw(method, path, { body: isJson ? JSON.stringify(value) : value, headers });
  }

  /** Gives the envelope's `data`, or throws an error with the envelope's `code` and `title`. */
  const unwrapping = (method) => async (path, value?) => {
    const { status, body } = await send(method, path, value);
    if (status === 200) return body.data;

    throw Object.assign(new Error(`${method} ${path}: ${JSON.stringify(body)}`), body);
  };

  function cookieHeader() {
    return [...cookies].map((pair) => pair.join("=")).join("; ");
  }

  return {
    key,
    cookieHeader,
    raw,
    send,
    get: unwrapping("GET"),
    post: unwrapping("POST"),
    put: unwrapping("PUT"),
    delete: unwrapping("DELETE"),
  };
}
