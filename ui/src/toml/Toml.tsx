import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../parts/Button";
import { mountEditor } from "./mount";

/** The job's text. */
export function Toml() {
  const host = useRef<HTMLDivElement>(null);
  const [isWide, setWide] = useState(false);
  useLayoutEffect(() => (host.current ? mountEditor(host.current) : undefined), []);
  return (
    <aside class={`panel toml ${isWide ? "wide" : ""}`} aria-label="TOML">
      <header>
        <h2>TOML</h2>
        <span class="note">The job, as it is saved.</span>
        <IconButton
          icon={isWide ? "next" : "previous"}
          label={isWide ? "Make the TOML narrow" : "Make the TOML wide"}
          onClick={() => setWide(!isWide)}
        />
      </header>
      <div ref={host} class="body" />
    </aside>
  );
}
