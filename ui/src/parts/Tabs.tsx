import { Button } from "./Button";

const HUES = 8;

/** The class that gives a record type its colour. */
export const hue = (index: number): string => `hue-${index % HUES}`;

interface Props {
  label: string;
  names: string[];
  chosen: number;
  onChoose: (index: number) => void;
}

/** One of several record types or headers. */
export function Tabs({ label, names, chosen, onChoose }: Props) {
  return (
    <fieldset class="tabs" aria-label={label}>
      {names.map((name, index) => (
        <Button key={index} class={hue(index)} aria-pressed={index === chosen} onClick={() => onChoose(index)}>
          {name}
        </Button>
      ))}
    </fieldset>
  );
}
