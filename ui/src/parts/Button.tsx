import type { ComponentChildren, ComponentProps } from "preact";
import { useRef } from "preact/hooks";
import { Icon, type IconName } from "./Icon";

type Props = ComponentProps<"button"> & { icon?: IconName };

export function Button({ icon, children, ...rest }: Props) {
  return (
    <button type="button" {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { icon: IconName; label: string }) {
  return <Button class="quiet square" aria-label={label} title={label} {...rest} />;
}

interface FileProps {
  class?: string;
  icon?: IconName;
  title?: string;
  /** Several can be chosen, such as a reject file and its reasons. */
  onFiles: (files: File[]) => void;
  children: ComponentChildren;
}

/** A button that asks for a file. */
export function FileButton({ onFiles, ...rest }: FileProps) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button {...rest} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        hidden
        multiple
        onChange={({ currentTarget }) => {
          onFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
    </>
  );
}
