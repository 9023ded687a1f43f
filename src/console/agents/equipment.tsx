// The tools, MCP servers and skills that an agent or a project has.

import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { type ReactNode, useState } from "react";
import { queries } from "../api/queries.ts";
import { CheckList } from "../forms/checks.tsx";
import { FieldGroup } from "../ui/check.tsx";
import { matches, SearchBox } from "../ui/search-box.tsx";
import type { Choice } from "../ui/select.tsx";
import { Loaded } from "../ui/states.tsx";

type Tool = Schemas["ToolValue"];

/** A longer list gets a search. */
const maxSkimmed = 20;

export interface EquipmentValues {
  /** Each as its kind, a space and its name. */
  tools: string[];
  mcpToolServerIds: string[];
  skillIds: string[];
}

export function equipmentOf(
  tools: Tool[] = [],
  servers: { mcpToolServerId: string }[] = [],
  skills: { skillId: string }[] = [],
): EquipmentValues {
  return {
    tools: tools.map(toolKey),
    mcpToolServerIds: servers.map(({ mcpToolServerId }) => mcpToolServerId),
    skillIds: skills.map(({ skillId }) => skillId),
  };
}

/** A tool that was there before keeps its options. */
export function toolsOf(chosen: string[], stored: Tool[] = []): Schemas["ToolValueInput"][] {
  return chosen.map((key) => {
    const [kind, name = ""] = key.split(" ");

    return (
      stored.find((tool) => toolKey(tool) === key) ?? {
        kind: kind === "tool" ? kind : "toolBlock",
        definition: { name },
      }
    );
  });
}

function toolKey({ kind, definition }: Tool): string {
  return `${kind} ${definition.name}`;
}

export function EquipmentFields(): ReactNode {
  const named = ({ id, name, description }: Schemas["Skill" | "McpServer"]): Choice => ({
    value: id,
    label: name,
    description: description ?? undefined,
  });

  return (
    <>
      <Offer
        name="tools"
        label="Built-in tools"
        query={useQuery(queries.tools)}
        choiceOf={({ kind, name, displayName, description }) => ({
          value: `${kind} ${name}`,
          label: displayName,
          description,
        })}
      />
      <Offer
        name="mcpToolServerIds"
        label="MCP servers"
        query={useQuery(queries.mcpServers)}
        choiceOf={named}
      />
      <Offer name="skillIds" label="Skills" query={useQuery(queries.skills)} choiceOf={named} />
    </>
  );
}

interface OfferProps<Item> {
  name: keyof EquipmentValues;
  label: string;
  query: UseQueryResult<Item[]>;
  choiceOf(item: Item): Choice;
}

function Offer<Item>({ name, label, query, choiceOf }: OfferProps<Item>): ReactNode {
  const [search, setSearch] = useState("");
  const choices = query.data?.map(choiceOf) ?? [];
  const found = choices.filter((choice) => matches(choice.label, search));

  return (
    <FieldGroup label={label} hint={query.data?.length === 0 && "You have none yet."}>
      {choices.length > maxSkimmed && <SearchBox label={`Search ${label}`} onSearch={setSearch} />}
      <Loaded query={query}>{() => <CheckList name={name} choices={found} />}</Loaded>
    </FieldGroup>
  );
}
