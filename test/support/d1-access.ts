// Lets a test run SQL on a gateway's D1. Miniflare's own proxy makes a blocking call for each
// `prepare` and `bind`, where this makes one request for a batch.

const script = `
  export default {
    async fetch(request, { DATABASE }) {
      const statements = await request.json();
      const bound = statements.map(({ sql, params }) => DATABASE.prepare(sql).bind(...params));

      return DATABASE.batch(bound).then(
        (results) => Response.json(results),
        (error) => new Response(error.message, { status: 500 }),
      );
    },
  };
`;

/** A Worker with a socket of its own, on the database of the given one. */
export const d1AccessWorker = ({ compatibilityDate, d1Databases }) => ({
  name: "d1-access",
  modules: true,
  script,
  compatibilityDate,
  d1Databases,
  unsafeDirectSockets: [{ host: "127.0.0.1" }],
});

/** As much of a D1 binding as the driver uses. `url` gives the address of that Worker. */
export const remoteD1 = (url: () => Promise<string>) => ({
  prepare: (sql) => ({ bind: (...params) => ({ sql, params }) }),

  async batch(statements) {
    const response = await fetch(await url(), { method: "POST", body: JSON.stringify(statements) });
    if (!response.ok) throw new Error(await response.text());

    return response.json();
  },
});
