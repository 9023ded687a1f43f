import { ChevronLeft, ChevronRight, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../ui/button.tsx";
import { formatCount } from "../ui/format.ts";
import { SearchBox } from "../ui/search-box.tsx";
import { Empty } from "../ui/states.tsx";
import { Table, type TableProps } from "./table.tsx";

export const pageSize = 20;

export interface Place {
  /** From 1. */
  pageIndex: number;
  search: string;
}

export const firstPlace: Place = { pageIndex: 1, search: "" };

interface Props<Row> extends TableProps<Row> {
  rows: Row[];
  /** On all pages. */
  total: number;
  hasSearch: boolean;
  place: Place;
  onMove(place: Place): void;
}

/** One page of a table, between its search and the buttons that turn it. */
export function TablePage<Row>({
  total,
  hasSearch,
  place,
  onMove,
  empty,
  ...table
}: Props<Row>): ReactNode {
  const { pageIndex, search } = place;
  const end = pageIndex * pageSize;

  return (
    <div className="stack">
      {(hasSearch || search) && (
        <div className="filters">
          <SearchBox
            label={`Search ${table.label}`}
            onSearch={(search) => onMove({ ...firstPlace, search })}
          />
        </div>
      )}
      <Table
        {...table}
        empty={search ? <Empty icon={SearchX} title={`Nothing matches “${search}”`} /> : empty}
      />
      {total > pageSize && (
        <nav className="row pager" aria-label="Pages">
          <span className="muted">
            {end - pageSize + 1}–{Math.min(end, total)} of {formatCount(total)}
          </span>
          <IconButton
            icon={ChevronLeft}
            label="Previous page"
            disabled={pageIndex === 1}
            onClick={() => onMove({ search, pageIndex: pageIndex - 1 })}
          />
          <IconButton
            icon={ChevronRight}
            label="Next page"
            disabled={end >= total}
            onClick={() => onMove({ search, pageIndex: pageIndex + 1 })}
          />
        </nav>
      )}
    </div>
  );
}
