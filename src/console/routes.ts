import type { ComponentType } from "react";
import { createBrowserRouter, type RouteObject, replace } from "react-router";
import { CrashPage, NotFoundPage } from "./shell/error-pages.tsx";
import { Shell } from "./shell/shell.tsx";
import { Spinner } from "./ui/states.tsx";

/** A page whose code is loaded when it is first opened. */
function page<Name extends string>(
  path: string,
  load: () => Promise<Record<NoInfer<Name>, ComponentType>>,
  name: Name,
): RouteObject {
  return { path, lazy: async () => ({ Component: (await load())[name] }) };
}

const pages: RouteObject[] = [
  { index: true, loader: () => replace("/chat") },
  // Where a sign-in ends that names no page to return to.
  { path: "dashboard", loader: () => replace("/chat") },
  page("chat/:projectId?/:conversationId?", () => import("./chat/chat-page.tsx"), "ChatPage"),
  page("setup", () => import("./setup/setup-page.tsx"), "SetupPage"),
  page("agents", () => import("./agents/agents-page.tsx"), "AgentsPage"),
  page("agents/new", () => import("./agents/agent-page.tsx"), "NewAgentPage"),
  page("agents/:id", () => import("./agents/agent-page.tsx"), "AgentPage"),
  page("providers", () => import("./providers/providers-page.tsx"), "ProvidersPage"),
  page("models", () => import("./models/models-page.tsx"), "ModelsPage"),
  page("mcp-servers", () => import("./mcp-servers/servers-page.tsx"), "ServersPage"),
  page("skills", () => import("./skills/skills-page.tsx"), "SkillsPage"),
  page("runners", () => import("./runners/runners-page.tsx"), "RunnersPage"),
  page("projects", () => import("./projects/projects-page.tsx"), "ProjectsPage"),
  page("prompts", () => import("./prompts/prompts-page.tsx"), "PromptsPage"),
  page("usage", () => import("./usage/usage-page.tsx"), "UsagePage"),
  page("turns", () => import("./turns/turns-page.tsx"), "TurnsPage"),
  page("budgets", () => import("./budgets/budgets-page.tsx"), "BudgetsPage"),
  page("keys", () => import("./keys/keys-page.tsx"), "KeysPage"),
  page("users", () => import("./users/users-page.tsx"), "UsersPage"),
  { path: "*", Component: NotFoundPage },
];

export const router = createBrowserRouter([
  {
    ErrorBoundary: CrashPage,
    HydrateFallback: Spinner,
    children: [
      page("login", () => import("./login/login-page.tsx"), "LoginPage"),
      { Component: Shell, children: pages },
    ],
  },
]);
