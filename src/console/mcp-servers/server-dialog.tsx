import { ifUnchanged, type Schemas } from "agw-edge/client";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { client } from "../api/client.ts";
import { CheckField } from "../forms/checks.tsx";
import { SelectField, TextField } from "../forms/fields.tsx";
import { FormDialog } from "../forms/form-dialog.tsx";
import { mapOf, PairsField, pairsOf } from "../forms/pairs-field.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { choicesOf } from "../ui/select.tsx";
import { Notice } from "../ui/states.tsx";
import { ConnectionTest } from "./connection-test.tsx";

type Server = Schemas["McpServer"];

export const transports = { http: "Streamable HTTP", sse: "SSE", stdio: "stdio, on a runner" };

export function ServerDialog({ server }: { server?: Server }): ReactNode {
  const initial = {
    name: server?.name ?? "",
    description: server?.description ?? "",
    transportType: server?.transportType ?? "http",
    url: server?.url ?? "",
    headers: pairsOf(server?.headers),
    enabled: server?.enabled ?? true,
  };

  function save(values: typeof initial): Promise<Server> {
    const address =
      values.transportType === "stdio"
        ? { url: null, headers: null }
        : { headers: mapOf(values.headers) };
    const body = { ...values, ...address };

    return server
      ? client.put("/api/mcp-tool-servers/{id}", { ...ifUnchanged(server), body })
      : client.post("/api/mcp-tool-servers", { body });
  }

  return (
    <FormDialog
      title={server ? `Edit ${server.name}` : "Add MCP server"}
      initial={initial}
      save={save}
      onSaved={server ? undefined : (saved) => openDialog(<ConnectionTest server={saved} />)}
      submitLabel={server ? "Save" : "Save and test"}
    >
      <div className="columns">
        <TextField name="name" label="Name" isRequired />
        <SelectField name="transportType" label="Transport" choices={choicesOf(transports)} />
      </div>
      <AddressFields />
      <TextField name="description" label="Description" />
      <CheckField name="enabled" label="Enabled" />
    </FormDialog>
  );
}

function AddressFields(): ReactNode {
  if (useWatch({ name: "transportType" }) === "stdio") {
    return (
      <Notice tone="accent">
        Its command stays on your machine. Start a runner with <code>--mcp NAME=COMMAND</code>,
        under the same name.
      </Notice>
    );
  }

  return (
    <>
      <TextField
        name="url"
        label="URL"
        type="url"
        placeholder="https://mcp.example.com/mcp"
        isRequired
      />
      <PairsField
        name="headers"
        label="Headers"
        noun="header"
        hint="Kept secret. A value may hold {{userId}}, {{externalId}} and {{turnId}}."
      />
    </>
  );
}
