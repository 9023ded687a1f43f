import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Loaded } from "../ui/states.tsx";
import type { TableProps } from "./table.tsx";
import { firstPlace, pageSize, TablePage } from "./table-page.tsx";

interface Props<Row> extends TableProps<Row> {
  hasSearch?: boolean;
  load(query: {
    pageIndex: number;
    pageSize: number;
    search?: string;
  }): Promise<{ items: Row[]; total: number }>;
}

/** A table that the server searches and pages. */
export function PagedTable<Row>({ load, hasSearch = true, ...table }: Props<Row>): ReactNode {
  const [place, setPlace] = useState(firstPlace);
  const { pageIndex, search } = place;
  const page = useQuery({
    queryKey: ["page", table.label, pageIndex, search],
    queryFn: () => load({ pageIndex, pageSize, search: search || undefined }),
    placeholderData: keepPreviousData,
  });

  // The last row of the last page has been deleted.
  if (pageIndex > 1 && page.data?.items.length === 0 && !page.isPlaceholderData) {
    setPlace({ search, pageIndex: pageIndex - 1 });
  }

  return (
    <Loaded query={page}>
      {({ items, total }) => (
        <TablePage
          {...table}
          rows={items}
          total={total}
          hasSearch={hasSearch && (total > 0 || page.isPlaceholderData)}
          place={place}
          onMove={setPlace}
        />
      )}
    </Loaded>
  );
}
