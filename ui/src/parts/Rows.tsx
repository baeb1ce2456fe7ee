import type { ComponentChildren, ComponentProps } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { inView, px, reveal, useViewport } from "./viewport";

const ROW = 30;

interface Props<T> {
  items: T[];
  row: (item: T, index: number) => ComponentChildren;
  /** The item to keep in view. */
  chosen?: number;
  attributes: ComponentProps<"div">;
}

/** A list of rows of one height. */
export function Rows<T>({ items, row, chosen, attributes }: Props<T>) {
  const { ref, top, height } = useViewport();
  const [first, last] = inView(top, height, ROW);
  useLayoutEffect(() => {
    if (chosen !== undefined) reveal(ref.current, "scrollTop", chosen * ROW, (chosen + 1) * ROW);
  }, [chosen]);
  return (
    <div {...attributes} ref={ref} class="scroller rows" tabIndex={0}>
      <div style={{ height: px(items.length * ROW), paddingTop: px(first * ROW) }}>
        {items.slice(first, last).map((item, index) => row(item, first + index))}
      </div>
    </div>
  );
}
