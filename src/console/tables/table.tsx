import type { ReactNode } from "react";
import { ActionMenu, type Actions } from "../ui/action-menu.tsx";
import { openDialog } from "../ui/dialog.tsx";

export interface Column<Row> {
  header: string;
  cell(row: Row): ReactNode;
  isNumber?: boolean;
}

export interface TableProps<Row> {
  label: string;
  /** The first one names the row. */
  columns: Column<Row>[];
  keyOf(row: Row): string;
  menu?: { nameOf(row: Row): string; actionsOf(row: Row): Actions };
  /** Shown in place of a table without rows. */
  empty?: ReactNode;
}

/** On a phone each row becomes a card, with the headers beside its values. */
export function Table<Row>({
  label,
  columns,
  rows,
  keyOf,
  menu,
  empty,
}: TableProps<Row> & { rows: Row[] }): ReactNode {
  if (rows.length === 0) return empty;

  return (
    <div className="table-frame">
      <table className="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ header, isNumber }) => (
              <th key={header} scope="col" className={isNumber ? "number" : undefined}>
                {header}
              </th>
            ))}
            {menu && (
              <th scope="col">
                <span className="visually-hidden">Actions</span>
              </th>
            )}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ header, cell, isNumber }) => (
                <td key={header} data-label={header} className={isNumber ? "number" : undefined}>
                  <div>{cell(row)}</div>
                </td>
              ))}
              {menu && (
                <td className="row-menu">
                  <ActionMenu
                    label={`Actions for ${menu.nameOf(row)}`}
                    actions={menu.actionsOf(row)}
                  />
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The first cell of a row: a name, perhaps with badges, over a line about it. */
export function Named({ note, children }: { note?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <>
      <div className="row row-name">{children}</div>
      {note && <div className="hint row-note">{note}</div>}
    </>
  );
}

/** A name that opens its record. */
export function RowButton({
  dialog,
  children,
}: {
  dialog: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <button type="button" onClick={() => openDialog(dialog)}>
      {children}
    </button>
  );
}
