import { z } from "zod";
import type { Todo } from "../../conversations/records.ts";
import { bind } from "../../platform/binding.ts";
import { AgwException } from "../../platform/errors.ts";
import { newId } from "../../platform/ids.ts";
import { type LocalResult, type LocalTool, parametersOf } from "./tool.ts";

const maxTodos = 100;

const NewTodos = z.object({
  items: z
    .array(
      z.object({
        title: z.string().trim().min(1).max(200),
        description: z.string().trim().max(500).optional(),
      }),
    )
    .min(1),
});

const Ids = z.object({ ids: z.array(z.number()).min(1) });

export function todoTools(): LocalTool[] {
  return [
    todoTool(
      "todos_add",
      "Adds items to the to-do list, which the user sees. Use it for work of several steps.",
      NewTodos,
      (todos, { items }) => {
        if (todos.length + items.length > maxTodos) {
          throw new AgwException("InvalidParam", `The list holds at most ${maxTodos} items.`);
        }
        const firstId = (todos.at(-1)?.id ?? 0) + 1;

        return [
          ...todos,
          ...items.map((item, index) => ({ id: firstId + index, ...item, isComplete: false })),
        ];
      },
    ),

    todoTool(
      "todos_complete",
      "Marks items as done. Do so as soon as each is.",
      Ids,
      (todos, { ids }) => {
        requireAll(todos, ids);

        return todos.map((todo) => (ids.includes(todo.id) ? { ...todo, isComplete: true } : todo));
      },
    ),

    todoTool("todos_remove", "Removes items that no longer apply.", Ids, (todos, { ids }) => {
      requireAll(todos, ids);

      return todos.filter(({ id }) => !ids.includes(id));
    }),

    todoTool("todos_get_all", "Gives the to-do list.", z.object({}), (todos) => todos),
  ];
}

/** Each of these tools answers with the whole list. */
function todoTool<Schema extends z.ZodObject>(
  name: string,
  description: string,
  schema: Schema,
  change: (todos: Todo[], values: z.output<Schema>) => Todo[],
): LocalTool {
  return {
    kind: "local",
    name,
    description,
    approval: "never",
    isPlanSafe: true,
    parameters: parametersOf(schema),

    apply({ turn, callId, values }): LocalResult {
      const items = change(turn.memory().todos, bind(schema, values));
      turn.remember({ todos: items });

      return {
        content: JSON.stringify(items),
        events: [{ type: "todos", messageId: newId(), callId, items }],
      };
    },
  };
}

function requireAll(todos: Todo[], ids: number[]): void {
  const unknown = ids.find((id) => !todos.some((todo) => todo.id === id));

  if (unknown !== undefined) {
    throw new AgwException("InvalidParam", `The list has no item ${unknown}.`);
  }
}
