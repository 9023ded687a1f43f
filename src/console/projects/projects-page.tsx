import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { Eraser, MessageSquare } from "lucide-react";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";
import { client } from "../api/client.ts";
import { queries } from "../api/queries.ts";
import { AddButton, editAction, removeAction } from "../forms/form-dialog.tsx";
import { ListTable } from "../tables/list-table.tsx";
import { type Column, Named, RowButton } from "../tables/table.tsx";
import type { Actions } from "../ui/action-menu.tsx";
import { Badge } from "../ui/badge.tsx";
import { countOf } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { projectLabel } from "./names.ts";
import { ProjectDialog } from "./project-dialog.tsx";

type Project = Schemas["Project"];

const columns: Column<Project>[] = [
  {
    header: "Name",
    cell: (project) => (
      <Named note={project.description}>
        <RowButton dialog={<ProjectDialog project={project} />}>{projectLabel(project)}</RowButton>
        {project.type === 1 && <Badge>Built in</Badge>}
      </Named>
    ),
  },
  {
    header: "Keeps conversations",
    cell: ({ retentionDays }) => (retentionDays ? countOf(retentionDays, "day") : "For ever"),
  },
  { header: "Tools", isNumber: true, cell: ({ tools }) => tools.length },
  {
    header: "MCP servers",
    isNumber: true,
    cell: ({ projectMcpToolServers }) => projectMcpToolServers.length,
  },
  {
    header: "Skills",
    isNumber: true,
    cell: ({ projectSkillRelations }) => projectSkillRelations.length,
  },
];

export function ProjectsPage(): ReactNode {
  const navigate = useNavigate();
  const projects = useQuery(queries.projects);

  const actionsOf = (project: Project): Actions => [
    {
      label: "Open conversations",
      icon: MessageSquare,
      run: () => navigate(`/chat/${project.id}`),
    },
    editAction(<ProjectDialog project={project} />),
    removeAction({
      verb: "Empty",
      icon: Eraser,
      subject: projectLabel(project),
      consequence: "All its conversations are erased, and their turns are stopped.",
      remove: () =>
        client.delete("/api/projects/{projectId}/conversations", {
          path: { projectId: project.id },
        }),
    }),
    project.type === 0 &&
      removeAction({
        subject: project.name,
        consequence: "All its conversations are erased with it.",
        remove: () => client.delete("/api/projects/{id}", { path: { id: project.id } }),
      }),
  ];

  return (
    <Page
      title="Projects"
      description="A project holds conversations, and lends its tools to the agents in them."
      actions={<AddButton dialog={<ProjectDialog />}>New project</AddButton>}
    >
      <ListTable
        label="projects"
        query={projects}
        textOf={projectLabel}
        keyOf={({ id }) => id}
        columns={columns}
        menu={{ nameOf: projectLabel, actionsOf }}
      />
    </Page>
  );
}
