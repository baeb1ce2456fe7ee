/** A folder, a real `flatmill ui` in it, and the page, with the gestures that the tests share. */
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { CELL, GUTTER, LINE } from "../src/text/geometry";

const ROOT = resolve(import.meta.dirname, "../..");
const FLATMILL = resolve(ROOT, process.env.FLATMILL ?? "target/debug/flatmill");

export const example = (path: string): string => readFileSync(join(ROOT, "examples", path), "utf8");
export const payments = { "job.toml": example("payments/job.toml"), "payments.txt": example("payments/payments.txt") };

/** A copybook, and EBCDIC records for it. Spaces pad those with fewer items, and the third has a bad packed sign. */
export const orders = {
  "orders.cpy": `       01 ORDER-REC.
          05 TOWN PIC X(4).
          05 AMOUNT PIC S9(3)V99 COMP-3.
          05 N PIC 9.
          05 ITEM OCCURS 0 TO 2 DEPENDING ON N.
             10 QTY PIC S9(4) COMP.
          05 FLAG PIC X.
`,
  "orders.dat": Buffer.from(
    "D6A29396 12345C F2 0007 0100 E8  C2859995 00050D F1 0025 D5 4040  D3899481 123456 F0 E8 4040 4040".replaceAll(
      " ",
      "",
    ),
    "hex",
  ),
};

export class Desk {
  readonly folder = mkdtempSync(join(tmpdir(), "flatmill-"));
  private server?: ChildProcess;

  constructor(readonly page: Page) {}

  async open(files: Record<string, string | Buffer>, job: string[] = ["job.toml"]): Promise<void> {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(this.folder, name), content);
    const server = spawn(FLATMILL, ["ui", ...job, "--port", "0", "--no-open"], {
      cwd: this.folder,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.server = server;
    const failure = once(server, "exit").then(([code]) => [`flatmill ui exited with ${code}`]);
    const [address] = await Promise.race([once(createInterface(server.stdout), "line"), failure]);
    expect(address).toMatch(/^http:/);
    await this.page.goto(address);
    await this.settle();
  }

  async close(): Promise<void> {
    if (this.server?.kill()) await once(this.server, "exit");
    rmSync(this.folder, { recursive: true });
  }

  read = (name: string): string => readFileSync(join(this.folder, name), "utf8");
  run = (...words: string[]) => spawnSync(FLATMILL, words, { cwd: this.folder, encoding: "utf8" });
  settle = () => this.page.locator('.app[data-busy="false"]').waitFor();
  button = (name: string): Locator => this.page.getByRole("button", { name, exact: true });
  box = (label: string): Locator => this.page.getByLabel(label, { exact: true });
  panel = (name: string): Locator => this.page.getByRole("region", { name, exact: true });
  stop = (title: string): Locator =>
    this.page.getByRole("navigation").getByRole("button", { name: new RegExp(`^${title} `) });

  get toml(): Locator {
    return this.box("The job as TOML");
  }

  async go(title: string): Promise<void> {
    await this.stop(title).click();
    await this.settle();
  }

  async press(name: string): Promise<void> {
    await this.button(name).click();
    await this.settle();
  }

  async upload(button: string, name: string): Promise<void> {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.button(button).click()]);
    await chooser.setFiles(join(this.folder, name));
    await this.settle();
  }

  async download(trigger: Locator): Promise<Buffer> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), trigger.click()]);
    return readFileSync(await download.path());
  }

  /** Clicks after a column of a text's line, or drags from there; line 0 is the ruler. */
  async point(text: string, line: number, from: number, to = from): Promise<void> {
    const { x = 0, y = 0 } = (await this.panel(text).locator(".lines").boundingBox()) ?? {};
    const height = y + (line - 0.5) * LINE;
    await this.page.mouse.move(x + GUTTER + from * CELL, height);
    await this.page.mouse.down();
    await this.page.mouse.move(x + GUTTER + to * CELL, height, { steps: 2 });
    await this.page.mouse.up();
  }

  /** The clean rows that a panel's table shows, as CSV without quotes. */
  async rows(panel: string): Promise<string[]> {
    await this.settle();
    return this.panel(panel)
      .locator("tbody tr:not(.problem)")
      .evaluateAll((rows) =>
        rows.map((row) => [...row.querySelectorAll("td:not(.gutter, .filler)")].map((cell) => cell.textContent).join()),
      );
  }
}

/** A script error, a breach of the Content-Security-Policy, a dialog or a request to another host fails any test. */
export const test = base.extend<{ desk: Desk }>({
  desk: async ({ page }, use) => {
    const failures: string[] = [];
    page.on("pageerror", (error) => failures.push(error.message));
    page.on("console", (message) => /Content.Security/.test(message.text()) && failures.push(message.text()));
    page.on(
      "request",
      (request) => /^(data:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || failures.push(request.url()),
    );
    page.on("dialog", (dialog) => {
      if (dialog.type() !== "beforeunload") failures.push(dialog.message());
      return dialog.accept();
    });
    const desk = new Desk(page);
    await use(desk);
    await desk.close();
    expect(failures).toEqual([]);
  },
});
