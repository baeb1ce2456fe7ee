/** Every station in both schemes, through axe. With SCREENSHOTS=folder, it also keeps pictures at two widths. */
import { expect } from "@playwright/test";
import axe from "axe-core";
import { orders, payments, test, wages } from "./desk";

const JOB = `${payments["job.toml"].replace("implied = true", 'implied = true, if_invalid = { default = "0" }')}
[preprocess]
rules = [{ rule = "replace", old = "Co ", new = "Ltd" }, { rule = "expand_tabs" }]

[params]
most = 5

[[lookup]]
name = "banks"
path = "banks.csv"
key = "code"

[[header]]
name = "top"
fields = [{ name = "title", line = 1, start = 1, width = 7 }]
`;
const LONG = `${payments["payments.txt"].split("\n")[1]}\n`.repeat(240_000);

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds no serious violation in the ${colorScheme} scheme`, async ({ desk, page }) => {
    await page.emulateMedia({ colorScheme });
    await desk.open({
      ...payments,
      ...orders,
      "job.toml": JOB,
      "banks.csv": "code\n01\n",
      "long.txt": LONG,
      "wages.csv": `${wages.table}22,12,1,5.00,Cy\n`,
    });
    await page.evaluate(axe.source);
    // Only the colours differ between the schemes.
    const options: axe.RunOptions = {
      resultTypes: ["violations"],
      ...(colorScheme === "dark" && { runOnly: ["color-contrast"] }),
    };
    const look = async (name: string) => {
      await desk.settle();
      const { violations } = await page.evaluate(
        (options) => (window as unknown as { axe: typeof axe }).axe.run(options),
        options,
      );
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect.soft(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${name}: ${id}: ${html}`))).toEqual([]);
      for (const width of process.env.SCREENSHOTS ? [1920, 1280] : []) {
        await page.setViewportSize({ width, height: (width * 9) / 16 });
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${colorScheme}-${width}-${name}.png` });
      }
    };

    for (const title of ["Input", "Pre-process", "Headers", "Records", "Filter", "Clean", "Rejected", "Cleanse"]) {
      await desk.go(title);
      await look(title.toLowerCase());
    }
    await page.getByRole("treeitem", { name: "amount" }).click();
    await look("restrictions");
    await desk.press("Test");
    await desk.panel("Summary").waitFor();
    await look("test");
    await desk.box("Correct due on line 4").fill("20250228");
    await desk.box("Correct due on line 4").press("Enter");
    await desk.figures();
    await look("corrected");
    await desk.panel("Rejected").getByTitle("Show this line").first().click();
    await look("line");
    await desk.press("Close");
    await desk.drop("orders.dat");
    await look("question");
    await desk.press("Take back correction 1");
    await desk.go("Headers");
    await desk.press("More settings of field 1");
    await look("header-field");
    await page.getByTitle("Name and notes").click();
    await look("job");
    await desk.press("New job");
    await look("start");
    await desk.press("nacha");
    await desk.press("Record settings");
    await look("types");
    await page.getByText("When writing", { exact: true }).click();
    await desk.box("Fills blocks of").scrollIntoViewIfNeeded();
    await look("when-writing");
    await desk.press("Write a file");
    await look("write");
    await desk.drop("wages.csv");
    await look("write-lacking");
    for (const [name, value] of Object.entries(wages.values)) await desk.box(name).fill(value);
    await look("write-refused");
    await desk.box("Bad rows to leave out").fill("1");
    await desk.button("Download the file").waitFor();
    await look("written");
    await desk.go("Clean");
    await desk.box("Or in the layout of").fill("nacha");
    await desk.press("Add a value");
    await look("layout");
    await desk.go("Records");
    await desk.replaceJob('[input]\nformat = "delimited"\n\n[[record]]\nfields = [{ name = "a", scale = 2 }]\n');
    await look("error");
    await desk.press("New job");
    await desk.upload("Choose another file", "orders.dat");
    await desk.upload("Import a layout", "orders.cpy");
    await desk.press("amount Decimal");
    await look("copybook");
    await desk.box("Chosen field").selectOption({ index: 3 });
    await look("group");
    await desk.drop("long.txt");
    await desk.replaceJob(payments["job.toml"]);
    await desk.press("Go to the end");
    await expect(desk.line("Text to cut", 240_000)).toBeInViewport();
    await look("long");
  });
}
