import { expect } from "@playwright/test";
import { payments, test } from "./desk";

test("edits made faster than the server answers all arrive, in order, and the focus stays", async ({ desk, page }) => {
  await desk.open(payments);
  let calls = 0;
  await page.route(/api\/(edit|preview)/, (route) => setTimeout(() => route.continue(), ++calls % 3 ? 5 : 150));
  await desk.box("Name").selectText();
  await page.keyboard.type("number\nsupplier");
  await expect(desk.box("Name")).toBeFocused();
  for (const column of [2, 4, 6]) await desk.point("Text to cut", 0, column);
  expect((await desk.rows("Typed rows"))[0]).toBe("00,10,42,17,Harbour Freight,2025-01-31,1250.00");
  expect(await desk.job()).toMatch(/"number".*"supplier"/s);
});

test("the TOML and the forms follow each other, with errors in place and undo", async ({ desk, page }) => {
  const job = payments["job.toml"];
  await desk.open(payments);
  await desk.replaceJob(job.replace("width = 8 }", "width = 0 }"));
  await expect(desk.box("Width")).toHaveValue("0");
  await expect(desk.box("Width")).toHaveAttribute("aria-invalid", "true");
  await expect(page.locator(".faulty")).toContainText('"account"');
  await desk.replaceJob(job);
  await page.keyboard.type("[");
  await expect(page.locator("main")).toHaveAttribute("inert");
  await desk.press("Undo");
  expect(await desk.job()).toBe(job);

  await desk.box("Name").selectText();
  await page.keyboard.type("number");
  await page.keyboard.press("Control+z");
  await expect(desk.box("Name")).toHaveValue("account");
  await desk.press("Redo");
  expect(await desk.job()).toBe(job.replace('"account"', '"number"'));
});

test("a change of type takes away the keys that no longer apply", async ({ desk }) => {
  await desk.open(payments);
  await desk.press("Previous field");
  await desk.box("Type").selectOption("Whole number");
  expect((await desk.rows("Typed rows"))[0]).toMatch(/,125000$/);
  expect(await desk.job()).not.toMatch(/scale|implied/);
});

test("saving keeps comments and keys without a form, and asks before it overwrites another change", async ({
  desk,
  page,
}) => {
  const job = `# Ours.\n${payments["job.toml"]}\n[defaults]\nlocale = "de_DE" # Theirs.\n`;
  await desk.open({ ...payments, "job.toml": job });
  await page.getByTitle("Name and notes").click();
  await desk.box("Job name").fill("Ledger");
  desk.write("job.toml", "# Changed elsewhere.\n");
  await desk.press("Save");
  expect(desk.read("job.toml")).toBe("# Changed elsewhere.\n");
  await desk.press("Overwrite it");
  expect(desk.read("job.toml")).toBe(job.replace("Supplier payments", "Ledger"));
});
