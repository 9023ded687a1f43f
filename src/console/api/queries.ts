import {
  MutationCache,
  QueryCache,
  QueryClient,
  type UseQueryOptions,
} from "@tanstack/react-query";
import { ApiError } from "agw-edge/client";
import { client, isSignedOut } from "./client.ts";

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: checkLogin }),
  mutationCache: new MutationCache({
    onError(error): void {
      checkLogin(error);
      // After a conflict, a dialog that is opened again must begin from the newer record.
      if (error instanceof ApiError && error.status === 409) void queryClient.invalidateQueries();
    },
    // Records refer to one another, so any change has all that is on the screen read again.
    onSuccess: () => queryClient.invalidateQueries(),
  }),
  defaultOptions: {
    // A local gateway answers even while the browser believes that it is offline.
    mutations: { networkMode: "always" },
    queries: {
      networkMode: "always",
      refetchOnReconnect: true,
      staleTime: 5000,
      retry: (failures, error) => failures < 2 && !(error instanceof ApiError),
    },
  },
});

/** Once the session is known to have ended, the shell leads to the login page. */
export function checkLogin(error: unknown): void {
  if (isSignedOut(error)) void queryClient.invalidateQueries({ queryKey: ["session"] });
}

function query<Data>(key: string, queryFn: () => Promise<Data>): UseQueryOptions<Data> {
  return { queryKey: [key], queryFn };
}

/** Code that is downloaded when it is first needed. A browser never tries a failed import again. */
export function codeQuery<Code>(name: string, load: () => Promise<Code>): UseQueryOptions<Code> {
  return {
    ...query(`code ${name}`, load),
    staleTime: "static",
    gcTime: Number.POSITIVE_INFINITY,
    retry: false,
    retryOnMount: false,
  };
}

/** What more than one page reads. */
export const queries = {
  session: query("session", () => client.get("/api/auth/session")),
  projects: query("projects", () => client.get("/api/projects")),
  providers: query("providers", () => client.get("/api/providers")),
  models: query("models", () => client.get("/api/models")),
  links: query("links", () => client.get("/api/model-providers")),
  tools: query("tools", () => client.get("/api/tools")),
  mcpServers: query("mcp-servers", () => client.get("/api/mcp-tool-servers")),
  skills: query("skills", () => client.get("/api/skills")),
  keys: query("keys", () => client.get("/api/auth/tokens")),
  externalKinds: query("external-kinds", () => client.get("/api/agents/external-options")),
  quickPrompts: query("quick-prompts", () => client.get("/api/quick-prompts")),
};
