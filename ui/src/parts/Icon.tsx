const SHAPES = {
  add: "M8 3v10M3 8h10",
  remove: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  close: "M4 4l8 8M12 4l-8 8",
  undo: "M5.5 3l-3 3 3 3M2.5 6h7a3.5 3.5 0 010 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6h-7a3.5 3.5 0 000 7H9",
  play: "M5 3l8 5-8 5z",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  upload: "M8 10.5V2.5M5 5.5l3-3 3 3M3 10.5v3h10v-3",
  download: "M8 2.5v8M5 7.5l3 3 3-3M3 10.5v3h10v-3",
  code: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  grip: "M3.5 5h9M3.5 8h9M3.5 11h9",
  previous: "M10 3.5L5.5 8l4.5 4.5",
  next: "M6 3.5L10.5 8 6 12.5",
  check: "M3 8.5l3.5 3.5L13 4.5",
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.4v.1",
  pencil: "M3 13l.5-3L11 2.5 13.5 5 6 12.5z",
  logo: "M2 3.5h3M7.5 3.5H14M2 8h3M7.5 8H11M2 12.5h3M7.5 12.5H13",
};

export type IconName = keyof typeof SHAPES;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[name]} />
    </svg>
  );
}
