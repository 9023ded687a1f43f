// What stands in for content: while it loads, when it fails, and when there is none.

import { ApiError } from "agw-edge/client";
import {
  CircleAlert,
  CircleCheck,
  Info,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import { messageOf } from "../api/client.ts";
import type { Tone } from "./badge.tsx";

/** As much of a query's result as it takes to show it. */
export interface Loadable<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

/** What two queries give together. */
export function joined<One, Other, Data>(
  one: Loadable<One>,
  other: Loadable<Other>,
  join: (one: One, other: Other) => Data,
): Loadable<Data> {
  return {
    data: one.data && other.data ? join(one.data, other.data) : undefined,
    error: one.error ?? other.error,
    refetch: () => Promise.all([one.refetch(), other.refetch()]),
  };
}

interface LoadedProps<Data> {
  query: Loadable<Data>;
  children(data: Data): ReactNode;
}

/** Data that has been shown stays when reading it again fails, and so does a form built on it. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);

  return query.error ? (
    <ErrorNotice error={query.error} onRetry={() => query.refetch()} />
  ) : (
    <Spinner />
  );
}

export function Spinner(): ReactNode {
  return (
    <div className="spinner" role="status" aria-label="Loading">
      <LoaderCircle className="spin" />
    </div>
  );
}

const icons = { accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Notice({
  tone,
  action,
  children,
}: {
  tone: Tone;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const Icon = icons[tone];

  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
      {action}
    </div>
  );
}

export function ErrorNotice({ error, onRetry }: { error: unknown; onRetry?(): void }): ReactNode {
  const traceId = error instanceof ApiError && error.status >= 500 && error.traceId;

  return (
    <Notice
      tone="bad"
      action={
        onRetry && (
          <button type="button" onClick={onRetry}>
            Try again
          </button>
        )
      }
    >
      {messageOf(error)}
      {traceId && <p className="mono">Trace {traceId}</p>}
    </Notice>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  );
}
