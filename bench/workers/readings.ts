/** What the probe has counted since it was last read. */
export interface Readings {
  /** Rows written to the storage of any Durable Object, deletes and alarms included. */
  objectRows: number;
  objectRowsRead: number;
  /** The statements sent to D1. */
  statements: { sql: string; rowsRead: number; rowsWritten: number }[];
}
