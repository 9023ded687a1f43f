import "./shell.css";
import { useQuery } from "@tanstack/react-query";
import { Menu } from "lucide-react";
import type { ReactNode } from "react";
import { Navigate, Outlet, useLocation, useNavigation } from "react-router";
import { queries } from "../api/queries.ts";
import { DialogOutlet } from "../ui/dialog.tsx";
import { Drawer } from "../ui/drawer.tsx";
import { Loaded } from "../ui/states.tsx";
import { Brand } from "./brand.tsx";
import { Sidebar } from "./sidebar.tsx";

/** The frame around every page that needs a login. */
export function Shell(): ReactNode {
  const session = useQuery(queries.session);
  const { pathname, search } = useLocation();
  const isOpening = useNavigation().state === "loading";

  if (!session.data) {
    return (
      <main className="lone-page">
        <Loaded query={session}>{() => null}</Loaded>
      </main>
    );
  }

  if (!session.data.authenticated) {
    return (
      <Navigate to={`/login?${new URLSearchParams({ returnUrl: pathname + search })}`} replace />
    );
  }

  return (
    <div className="shell" data-opening={isOpening || undefined}>
      <a className="button skip-link" href="#content">
        Skip to the content
      </a>
      <header className="top-bar">
        <Drawer label="Menu" icon={Menu}>
          <Sidebar />
        </Drawer>
        <Brand />
      </header>
      <Sidebar />
      <main id="content" key={pathname.split("/")[1]} tabIndex={-1}>
        <Outlet />
      </main>
      <DialogOutlet key={pathname} />
    </div>
  );
}
