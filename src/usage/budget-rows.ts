import { sql } from "drizzle-orm";
import { keyPlaceholders } from "../conversations/rows.ts";

// The two rows of `budgets` that can hold for the user in the placeholder `ownerId`.

export const ownRow = sql`scope = 'user' and id = ${keyPlaceholders.ownerId}`;
export const defaultRow = sql`scope = 'default' and id = ''`;
