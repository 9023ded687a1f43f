import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { SquarePen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, NavLink, useNavigate } from "react-router";
import { client } from "../api/client.ts";
import { queries } from "../api/queries.ts";
import { projectLabel } from "../projects/names.ts";
import { MoreButton } from "../tables/more-button.tsx";
import { SearchBox } from "../ui/search-box.tsx";
import { Select } from "../ui/select.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

const pageSize = 30;

/** By `latestStatus`. */
const marks: Record<number, { label: string; tone: string }> = {
  1: { label: "Running", tone: "accent" },
  3: { label: "Failed", tone: "bad" },
};

export function ConversationList({ projectId }: { projectId: string }): ReactNode {
  const navigate = useNavigate();
  const [search, setSearch] = useState("");
  const { data: projects = [] } = useQuery(queries.projects);

  const list = useInfiniteQuery({
    queryKey: ["conversations", projectId, search],
    queryFn: ({ pageParam: pageIndex }) =>
      client.get("/api/projects/{projectId}/conversations", {
        path: { projectId },
        query: { pageIndex, pageSize, search: search || undefined },
      }),
    initialPageParam: 1,
    getNextPageParam: ({ pageIndex, total }) =>
      pageIndex * pageSize < total ? pageIndex + 1 : undefined,
    placeholderData: keepPreviousData,
    // A turn that no tab follows ends unannounced.
    refetchInterval: ({ state }) =>
      state.data?.pages[0]?.items.some(({ latestStatus }) => latestStatus === 1) ? 10_000 : false,
  });

  return (
    <nav className="conversations" aria-label="Conversations">
      <div className="input-row">
        <Select
          aria-label="Project"
          value={projectId}
          choices={projects.map((project) => ({ value: project.id, label: projectLabel(project) }))}
          onChoose={(id) => navigate(`/chat/${id}`)}
        />
        <Link
          className="button icon"
          to={`/chat/${projectId}`}
          aria-label="New conversation"
          title="New conversation"
        >
          <SquarePen />
        </Link>
      </div>
      <SearchBox label="Search titles" onSearch={setSearch} />
      <div className="conversation-links">
        <Loaded query={list}>
          {({ pages }) => {
            // A conversation that has moved up between two reads pushes another onto both pages.
            const byId = new Map(
              pages.flatMap(({ items }) => items.map((item) => [item.conversationId, item])),
            );
            if (byId.size === 0) {
              return (
                <p className="muted">{search ? "No title matches." : "No conversations yet."}</p>
              );
            }

            return [...byId].map(([id, item]) => <ConversationLink key={id} {...item} />);
          }}
        </Loaded>
        <MoreButton query={list} />
      </div>
    </nav>
  );
}

function ConversationLink({
  projectId,
  conversationId,
  title,
  latestStatus,
  updateTime,
}: Schemas["ConversationSummary"]): ReactNode {
  const mark = marks[latestStatus ?? 0];

  return (
    <NavLink to={`/chat/${projectId}/${conversationId}`} className="nav-item">
      <span className="truncate">{title}</span>
      <span className="hint row">
        <Time value={updateTime} />
        {mark && (
          <span className="status" data-tone={mark.tone}>
            {mark.label}
          </span>
        )}
      </span>
    </NavLink>
  );
}
