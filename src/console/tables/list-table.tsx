import { type ReactNode, useState } from "react";
import { matches } from "../ui/search-box.tsx";
import { type Loadable, Loaded } from "../ui/states.tsx";
import type { TableProps } from "./table.tsx";
import { firstPlace, pageSize, TablePage } from "./table-page.tsx";

interface Props<Row> extends TableProps<Row> {
  query: Loadable<Row[]>;
  /** What a search looks at. */
  textOf(row: Row): string;
}

/** A list that the server gives whole. Once it is longer than a page, it is searched and paged here. */
export function ListTable<Row>({ query, textOf, ...table }: Props<Row>): ReactNode {
  const [{ search, pageIndex: wanted }, setPlace] = useState(firstPlace);
  const found = query.data?.filter((row) => matches(textOf(row), search)) ?? [];

  // The last row of the last page may have been deleted.
  const pageIndex = Math.min(wanted, Math.ceil(found.length / pageSize) || 1);

  return (
    <Loaded query={query}>
      {(all) => (
        <TablePage
          {...table}
          rows={found.slice((pageIndex - 1) * pageSize, pageIndex * pageSize)}
          total={found.length}
          hasSearch={all.length > pageSize}
          place={{ search, pageIndex }}
          onMove={setPlace}
        />
      )}
    </Loaded>
  );
}
