import { text } from "drizzle-orm/sqlite-core";
import { z } from "zod";

/** RFC 3339 in UTC. Stored as such text too, which sorts by time. */
export const Timestamp = z.iso.datetime();

/** The columns of every record that a user owns. */
export const ownedColumns = {
  id: text("id").primaryKey(),
  ownerId: text("owner_id").notNull(),
  createTime: text("create_time").notNull(),
  updateTime: text("update_time"),
};

export const Audit = z.object({
  createTime: Timestamp,
  createBy: z.string().nullable(),
  updateTime: Timestamp.nullable(),
  updateBy: z.string().nullable(),
});

/** Only its owner can change a record, so the owner is the author of every change. */
export function auditOf(row: {
  ownerId: string;
  createTime: string;
  updateTime: string | null;
}): z.output<typeof Audit> {
  const { ownerId, createTime, updateTime } = row;

  return { createTime, createBy: ownerId, updateTime, updateBy: updateTime && ownerId };
}
