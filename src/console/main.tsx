import "./styles/index.css";
import { CSPProvider } from "@base-ui/react/csp-provider";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router/dom";
import { queries, queryClient } from "./api/queries.ts";
import { router } from "./routes.ts";
import { applyTheme } from "./shell/theme.ts";
import { Toasts } from "./ui/toasts.tsx";

applyTheme();

// Every page waits for this, so it is asked for while the page's code is on its way.
void queryClient.prefetchQuery(queries.session);

createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    <CSPProvider disableStyleElements>
      <QueryClientProvider client={queryClient}>
        <RouterProvider router={router} />
        <Toasts />
      </QueryClientProvider>
    </CSPProvider>
  </StrictMode>,
);
