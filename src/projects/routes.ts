import { desc, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { precompile } from "../platform/database.ts";
import { found, IdParams, owned } from "../platform/ownership.ts";
import { IfUnchanged } from "../platform/preconditions.ts";
import { type Route, route } from "../platform/route.ts";
import { Project, ProjectInput } from "./contracts.ts";
import { createProject, removeProject, updateProject } from "./saving.ts";
import { projects } from "./tables.ts";
import { selectProjects, toProject } from "./views.ts";

const ownProjects = precompile((database) =>
  selectProjects(database, eq(projects.ownerId, sql.placeholder("ownerId"))).orderBy(
    desc(projects.createTime),
    desc(projects.id),
  ),
);

const listProjects = route(
  {
    operationId: "listProjects",
    method: "get",
    path: "/api/projects",
    summary: "List your projects, newest first",
    access: "run",
    data: z.array(Project),
  },
  async ({ database, caller }) => {
    const [rows] = await database.batch([ownProjects({ ownerId: caller.userId })]);

    return rows.map(toProject);
  },
);

const getProject = route(
  {
    operationId: "getProject",
    method: "get",
    path: "/api/projects/{id}",
    summary: "Get a project",
    access: "run",
    params: IdParams,
    data: Project,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, params }) => {
    const rows = await selectProjects(database, owned(projects, caller.userId, params.id));

    return toProject(found(rows, "project"));
  },
);

const postProject = route(
  {
    operationId: "createProject",
    method: "post",
    path: "/api/projects",
    summary: "Create a project",
    description: "In `name`, anything but letters, digits, `.` and `-` becomes `_`.",
    access: "manage",
    body: ProjectInput,
    data: Project,
    errors: ["InvalidProjectEnvironmentVariableName"],
  },
  (input) => createProject(input, input.caller.userId, input.body),
);

const putProject = route(
  {
    operationId: "updateProject",
    method: "put",
    path: "/api/projects/{id}",
    summary: "Change a project",
    description:
      "What is left out keeps its value. Null keeps lists and variables too, and clears texts " +
      "and `retentionDays`. A built-in project cannot be renamed.",
    access: "manage",
    params: IdParams,
    query: IfUnchanged,
    body: ProjectInput,
    data: Project,
    errors: ["ResourceNotFound", "RecordChanged", "InvalidProjectEnvironmentVariableName"],
  },
  (input) =>
    updateProject(input, input.caller.userId, { ...input.params, ...input.query }, input.body),
);

const deleteProject = route(
  {
    operationId: "deleteProject",
    method: "delete",
    path: "/api/projects/{id}",
    summary: "Delete a project, and erase its conversations",
    description: "A built-in project cannot be deleted.",
    access: "manage",
    params: IdParams,
    errors: ["ResourceNotFound"],
  },
  (input) => removeProject(input, input.caller.userId, input.params.id),
);

export const projectRoutes: Route[] = [
  listProjects,
  getProject,
  postProject,
  putProject,
  deleteProject,
];
