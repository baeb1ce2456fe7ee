/** Times an edit until the typed table shows it, with a 1 GB file and with 500 fields. */
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "../tests/desk";

const EDITS = 21;
const LIMIT_MS = 200;

for (const [title, fields, megabytes] of [
  ["1 GB", 10, 1000],
  ["500 fields", 500, 10],
] as const) {
  test(`a preview follows an edit with ${title}`, async ({ desk, page }) => {
    const line = `${"12345678".repeat(fields)}\n`;
    const block = line.repeat(Math.ceil(1e6 / line.length));
    for (let written = 0; written < megabytes; written++) appendFileSync(join(desk.folder, "in.txt"), block);
    const layout = Array.from(
      { length: fields },
      (_, index) => `  { name = "f${index}", width = 8, type = "integer" },\n`,
    );
    await desk.open({ "job.toml": `[input]\npath = "in.txt"\n\n[[record]]\nfields = [\n${layout.join("")}]\n` });

    const times: number[] = [];
    for (let edit = 0; edit < EDITS; edit++) {
      const time = await desk.box("Name").evaluate(async (box: HTMLInputElement, name) => {
        const start = performance.now();
        box.value = name;
        box.dispatchEvent(new Event("input"));
        do await new Promise(requestAnimationFrame);
        while (!document.querySelector(".grid th.chosen")?.textContent?.startsWith(`${name} `));
        return performance.now() - start;
      }, `name${edit}`);
      times.push(Math.round(time));
      await page.waitForTimeout(50);
    }
    const median = times.sort((a, b) => a - b)[Math.floor(EDITS / 2)];
    console.log(`${title}: median ${median} ms, slowest ${times.at(-1)} ms`);
    expect(median).toBeLessThan(LIMIT_MS);
  });
}
