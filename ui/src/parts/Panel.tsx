import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  /** Beside the title. */
  note?: ComponentChildren;
  tools?: ComponentChildren;
  /** "padded" for forms, which scroll; "fit" takes only the height that it needs. */
  class?: string;
  children: ComponentChildren;
}

export function Panel({ title, note, tools, children, class: look = "" }: Props) {
  return (
    <section class={`panel ${look}`} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="note">{note}</span>
        {tools}
      </header>
      <div class="body">{children}</div>
    </section>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <div class="empty">{children}</div>;
}
