/** Long and wide things draw only the part that is in view. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export function useViewport() {
  const ref = useRef<HTMLDivElement>(null);
  const [box, setBox] = useState({ left: 0, top: 0, width: 0, height: 0 });
  const measure = () => {
    const { scrollLeft = 0, scrollTop = 0, clientWidth = 0, clientHeight = 0 } = ref.current ?? {};
    setBox({ left: scrollLeft, top: scrollTop, width: clientWidth, height: clientHeight });
  };
  const scrollTo = (top: number) => {
    ref.current?.scrollTo({ top });
    measure();
  };
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure);
    measure();
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, []);
  return { ref, ...box, scrollTo };
}

const SPARE = 4;

/** The first item in view and the one after the last, with a few to spare, among items of one size. */
export function inView(scroll: number, extent: number, size: number): [number, number] {
  return [Math.max(0, Math.floor(scroll / size) - SPARE), Math.ceil((scroll + extent) / size) + SPARE];
}

/** Scrolls no further than it takes to show a stretch of pixels. */
export function reveal(element: HTMLElement | null, axis: "scrollLeft" | "scrollTop", from: number, to: number): void {
  if (!element) return;
  const extent = axis === "scrollLeft" ? element.clientWidth : element.clientHeight;
  element[axis] = Math.min(from, Math.max(element[axis], to - extent));
}

export const px = (pixels: number): string => `${pixels}px`;
