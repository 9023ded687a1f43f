import { ChevronsUpDown, Lock, LogOut, Monitor, Moon, Sun } from "lucide-react";
import type { ReactNode } from "react";
import { client } from "../api/client.ts";
import { useSession } from "../api/session.ts";
import { ActionMenu } from "../ui/action-menu.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { toastError } from "../ui/toasts.tsx";
import { chooseTheme } from "./theme.ts";

export function AccountMenu(): ReactNode {
  const { displayName, isAdmin, loginProvider } = useSession();
  const name = displayName ?? "Account";

  return (
    <ActionMenu
      label="Account"
      trigger={
        <button type="button" className="nav-item account" aria-label={`Account: ${name}`}>
          <span className="avatar" aria-hidden>
            {[...name][0]}
          </span>
          <span className="truncate">{name}</span>
          <ChevronsUpDown />
        </button>
      }
      actions={[
        { label: "Light theme", icon: Sun, run: () => chooseTheme("light") },
        { label: "Dark theme", icon: Moon, run: () => chooseTheme("dark") },
        { label: "System theme", icon: Monitor, run: () => chooseTheme("system") },
        isAdmin &&
          !loginProvider && {
            label: "Change password",
            icon: Lock,
            run: () => changePassword().catch(toastError),
          },
        { label: "Sign out", icon: LogOut, run: () => signOut().catch(toastError) },
      ]}
    />
  );
}

async function changePassword(): Promise<void> {
  const { PasswordDialog } = await import("../login/password-dialog.tsx");

  openDialog(<PasswordDialog />);
}

/** Loading the page anew leaves nothing of this user's in memory. */
async function signOut(): Promise<void> {
  await client.post("/api/auth/logout");
  sessionStorage.clear();
  location.assign("/login");
}
