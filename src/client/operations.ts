// The argument and result of each operation, read from the generated types.

import type { components, paths } from "./openapi.js";

/** The API's named types: `Schemas["Agent"]`. */
export type Schemas = components["schemas"];

export type Method = "get" | "post" | "put" | "delete";

/** `get`, `post`, `put` or `delete`: takes one of that method's paths, and gives its `data`. */
export type Call<Verb extends Method> = <Path extends PathOf<Verb>>(
  path: Path,
  ...options: OptionalIfEmpty<OptionsOf<paths[Path][Verb]>>
) => Promise<DataOf<paths[Path][Verb]>>;

type PathOf<Verb extends Method> = {
  [Path in keyof paths]: paths[Path] extends Record<Verb, object> ? Path : never;
}[keyof paths];

type OptionsOf<Operation> = ParametersOf<Operation> & BodyOf<Operation> & { signal?: AbortSignal };

type ParametersOf<Operation> = Operation extends { parameters: infer All }
  ? Omit<All, "header" | "cookie">
  : never;

type BodyOf<Operation> = Operation extends { requestBody: { content: infer Content } }
  ? Content extends { "multipart/form-data": infer Form }
    ? { form: Form }
    : { body: Content extends { "application/json": infer Json } ? Json : Blob }
  : unknown;

type OptionalIfEmpty<Options> =
  Record<never, never> extends Options ? [options?: Options] : [options: Options];

type DataOf<Operation> = Operation extends { responses: { 200: { content: infer Content } } }
  ? { [Type in keyof Content]: ContentOf<Type, Content[Type]> }[keyof Content]
  : undefined;

type ContentOf<Type, Body> = Type extends "application/json"
  ? Unwrapped<Body>
  : Type extends `text/${string}`
    ? string
    : Blob;

type Unwrapped<Body> = Body extends { code: 0; title: string }
  ? "data" extends keyof Body
    ? Body["data"]
    : undefined
  : Body;

/** The options of an update that is refused if the record has been changed since it was read. */
export function ifUnchanged(record: {
  id: string;
  createTime: string;
  updateTime: string | null;
}): {
  path: { id: string };
  query: { lastChangeTime: string };
} {
  return {
    path: { id: record.id },
    query: { lastChangeTime: record.updateTime ?? record.createTime },
  };
}
