/** Random edits in the forms, and then their opposites, give a commented job back byte for byte. */
import { randomInt } from "node:crypto";
import { expect, type Locator, type Page } from "@playwright/test";
import { type Desk, test } from "./desk";

const SEED = process.env.FLATMILL_SEED === "random" ? randomInt(2 ** 30) : Number(process.env.FLATMILL_SEED || 1);
/** A longer hunt sets more. */
const ROUNDS = Number(process.env.ROUNDS ?? 40);

const INLINE = `# The nightly ledger.
name = 'Ledger'   # In single quotes.

[input]
path = "in.txt"
header_lines = 0x1 # A banner.
# A count.
footer_lines = 1
encoding = "utf-8"

[preprocess]
rules = [
  { rule = "replace", old = "\\t", new = " " }, # Tabs.
  # Always last.
  { rule = "remove_nul" },
]

[[header]]
name = "top" # The banner.
fields = [{ name = "rate", line = 1, start = 1, width = 4, type = "decimal", scale = 2, round = true }]

[[record]] # Details.
name = "entry"
when = { start = 1, equals = ["D", "E"] } # Both codes.
filter = "amount > top.rate"
fields = [
  # Who.
  { name = "payee",  width = 8, skip = 1, min_length = 3, if_short = { append = "*" }, required = true },
  { name = "amount", width = 6, type = "decimal", scale = 2, implied = true, max = 9_000, if_not_allowed = { default = "0" } }, # Cents.
  { name = "due",    start = 16, end = 23, type = "date", format = "yyyyMMdd", null = ["00000000"] },
]

[errors]
invalid_date = { action = "null", log = false } # As agreed.

[output]
to = "out.csv" # For the desk.
header = false
`;

const SECTIONS = `input.path = "in.txt" # Dotted.
input.format = "delimited"
input.delimiter = ";" # From Excel.
input.header = true

[[record]]
name = "town"

  [[record.fields]]
  # Found by its name.
  name = "name"
  max_length = 12 # The form's box.
  if_long = { trim = "end" } # Nobody minds.

  [[record.fields]]
  name = "people"
  column = "Inhabitants" # Their word.
  # Whole people.
  type = "integer"
  thousands_separator = "."
  required = false # Not yet.

[cleanse]
max_rejects = 10 # Then stop.
`.replaceAll("\n", "\r\n");

const JOBS = {
  "inline tables": { "job.toml": INLINE, "in.txt": "1.25\nDHarbour 77998020250131\n1\n" },
  "sections and CRLF": { "job.toml": SECTIONS, "in.txt": "name;Inhabitants\nOslo;717.710\n" },
};

type Pick = <T>(items: T[]) => T;

/** Park and Miller's generator. */
function picker(seed: number): Pick {
  let state = (seed % 2_147_483_646) + 1;
  return (items) => {
    state = (state * 48_271) % 2_147_483_647;
    return items[state % items.length] as (typeof items)[number];
  };
}

async function openAnyForm(desk: Desk, pick: Pick): Promise<void> {
  await desk.go(
    pick(["Input", "Pre-process", "Headers", "Records", "Records", "Cleanse", "Cleanse", "Filter", "Clean"]),
  );
  const parts = await desk.page.locator('[role="treeitem"], .grid th button, [aria-label^="More settings of"]').all();
  if (parts.length) await pick(parts).click();
  for (const folded of await desk.page.locator("details:has(.form)").all()) {
    await folded.evaluate((details: HTMLDetailsElement) => details.toggleAttribute("open", true));
  }
}

/** A control is found anew by its label, since another edit may take it away for a while. */
async function anyControl(page: Page, pick: Pick): Promise<{ label: string; control: Locator } | undefined> {
  const controls = page.locator("main :is(input, select, textarea)[id]:visible");
  const labels = await controls.evaluateAll((all: HTMLInputElement[]) =>
    all.map((control) => control.ariaLabel ?? control.labels?.[0]?.textContent ?? ""),
  );
  if (!labels.length) return undefined;
  const index = pick([...labels.keys()]);
  const label = labels[index] ?? "";
  const rank = labels.slice(0, index).filter((other) => other === label).length;
  return { label, control: controls.and(page.getByLabel(label, { exact: true })).nth(rank) };
}

/** Changes a control, and gives the change's opposite. */
async function alter(control: Locator, pick: Pick): Promise<() => Promise<unknown>> {
  const kind = await control.evaluate(({ type }: HTMLInputElement) => type);
  if (kind === "checkbox") {
    await control.click();
    return () => control.click();
  }
  if (kind === "select-one") {
    const label = (await control.locator("option:checked").textContent()) ?? "";
    await control.selectOption({ label: pick(await control.locator("option").allTextContents()) });
    return () => control.selectOption({ label });
  }
  const retype = async (text: string) => {
    await control.fill("");
    await control.fill(text);
  };
  const old = await control.inputValue();
  await retype(pick(["", "2", "17", "x", "a b"]));
  return () => retype(old);
}

for (const [title, files] of Object.entries(JOBS)) {
  test(`edits and their opposites leave no trace in a job with ${title}`, async ({ desk, page }) => {
    test.setTimeout(ROUNDS * 10_000);
    const pick = picker(SEED * 1000 + title.length);
    await desk.open(files);
    await expect(desk.status).toContainText("The job is valid.");
    let changes = 0;
    for (let round = 0; round < ROUNDS; round++) {
      await openAnyForm(desk, pick);
      const made: { label: string; opposite: () => Promise<unknown> }[] = [];
      for (let left = pick([1, 2, 3]); left > 0; left--) {
        const found = await anyControl(page, pick);
        if (found) made.push({ label: found.label, opposite: await alter(found.control, pick) });
      }
      changes += Number((await desk.saved()) !== files["job.toml"]);
      for (const { opposite } of made.toReversed()) await opposite();
      const edited = made.map(({ label }) => label).join(", ");
      expect(await desk.saved(), `FLATMILL_SEED=${SEED}, after ${edited}`).toBe(files["job.toml"]);
    }
    expect(changes).toBeGreaterThan(ROUNDS / 3);
  });
}
