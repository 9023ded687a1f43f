import {
  type ReactNode,
  type RefObject,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { Button } from "../../ui/button.tsx";
import { toastError } from "../../ui/toasts.tsx";

interface Props {
  cursor: string | null;
  load(): Promise<void>;
  scroller: RefObject<HTMLElement | null>;
}

/** Loads the page before the first when the reader nears it, and keeps their place as it arrives. */
export function OlderMessages({ cursor, load, scroller }: Props): ReactNode {
  const [isLoading, setIsLoading] = useState(false);
  const place = useRef<{ cursor: string | null; fromEnd: number }>(undefined);

  function notePlace(): void {
    const box = scroller.current;
    if (box) place.current = { cursor, fromEnd: box.scrollHeight - box.scrollTop };
  }

  async function loadOlder(): Promise<void> {
    notePlace();
    setIsLoading(true);
    await load().catch(toastError);
    setIsLoading(false);
  }

  const onScroll = useEffectEvent((box: HTMLElement) => {
    if (isLoading) notePlace();
    else if (cursor && box.scrollTop < box.clientHeight / 4) void loadOlder();
  });

  // A page ends early at a large attachment, and may then be too short to scroll at all.
  const fillBox = useEffectEvent(() => {
    const box = scroller.current;
    if (box && box.scrollHeight <= box.clientHeight) void loadOlder();
  });

  useEffect(() => {
    if (cursor) fillBox();
  }, [cursor]);

  useEffect(() => {
    const box = scroller.current;
    const listening = new AbortController();
    box?.addEventListener("scroll", () => onScroll(box), listening);

    return () => listening.abort();
  }, [scroller]);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || !place.current || place.current.cursor === cursor) return;

    box.scrollTop = box.scrollHeight - place.current.fromEnd;
    place.current = undefined;
  }, [cursor, scroller]);

  return (
    cursor && (
      <Button look="quiet" isBusy={isLoading} onClick={loadOlder}>
        Earlier messages
      </Button>
    )
  );
}
