import { Search } from "lucide-react";
import { type ReactNode, useRef } from "react";

const pauseMs = 200;

/** The search of a list that is all in the browser. */
export function matches(text: string, search: string): boolean {
  return text.toLowerCase().includes(search.toLowerCase());
}

/** Reports its text once the typing pauses. */
export function SearchBox({
  label,
  onSearch,
}: {
  label: string;
  onSearch(text: string): void;
}): ReactNode {
  const timer = useRef<number>(undefined);

  function report(text: string): void {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(onSearch, pauseMs, text.trim());
  }

  return (
    <div className="search">
      <Search />
      <input
        className="input"
        type="search"
        aria-label={label}
        placeholder={label}
        onChange={({ target }) => report(target.value)}
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      />
    </div>
  );
}
