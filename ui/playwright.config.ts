import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const installed = (program: string, named?: string) => ({
  executablePath: named ?? execSync(`command -v ${program}`).toString().trim(),
});
const chromium = { launchOptions: installed("chromium", process.env.CHROMIUM) };
/** This channel drives an ordinary Firefox. Playwright 1.65 sends it a command that Firefox 153 does not know. */
const firefox = {
  browserName: "firefox",
  channel: "moz-firefox",
  launchOptions: installed("firefox-esr", process.env.FIREFOX),
} as const;

export default defineConfig({
  fullyParallel: true,
  workers: 2,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  projects: [
    { name: "chromium", testDir: "tests", use: chromium },
    { name: "firefox", testDir: "tests", grep: /@firefox/, use: firefox },
    { name: "bench", testDir: "bench", timeout: 600_000, workers: 1, use: chromium },
  ],
  use: {
    viewport: { width: 1280, height: 720 },
    actionTimeout: 30_000,
  },
});
