import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test, writeTo } from "../support/harness.ts";
import { toolsIn } from "../support/tools.ts";
import { privatePlaces, WORKSPACES } from "./private-places.ts";

const ARGS = {
  read_file: {},
  send_file: {},
  write_file: { content: "x", overwrite: true },
  append_file: { content: "x" },
  edit_file: { old_text: "hidden", new_text: "x" },
};

test.for(WORKSPACES)(
  "with the workspace at ~/%s, file tools refuse the gateway's own files",
  async (workspace, { folder }) => {
    const { root, home, files, use } = await privatePlaces(folder, workspace, "off");
    symlinkSync(join(home, "config.json"), join(root, "link"));
    for (const path of [...files, join(root, "link")]) {
      const before = readFileSync(path, "utf8");
      // Members may read what guests have sent.
      const names = Object.keys(ARGS).slice(path.includes("/guests/") ? 2 : 0);
      for (const name of names)
        expect((await use(name, { path, ...ARGS[name] })).outcome, `${name} ${path}`).toBe("denied");
      expect(readFileSync(path, "utf8")).toBe(before);
    }
    expect((await use("list_dir", { path: join(home, "data") })).outcome).toBe("denied");
    expect((await use("read_file", { path: join(home, "guests/other/file") })).outcome).toBe("ok");
    expect((await use("write_file", { path: "notes/config.json", content: "x" })).outcome).toBe("ok");
    const guest = { trust: "guest", root: join(home, "guests/own") };
    expect((await use("write_file", { path: "a", content: "x" }, guest)).outcome).toBe("ok");
    expect((await use("read_file", { path: "../other/file" }, guest)).outcome).toBe("denied");
  },
);

test.for([
  [{ tools: { allow_read_paths: [".*"] } }, "denied"],
  [{ agents: { defaults: { allow_read_outside_workspace: true } } }, "denied"],
  [{ agents: { defaults: { restrict_to_workspace: false } } }, "ok"],
])("with %j, reading the config is %s", async ([settings, outcome], { folder }) => {
  const { use } = await toolsIn(folder, settings);
  expect((await use("read_file", { path: "../config.json" })).outcome).toBe(outcome);
});

test("members read shared skills in a home that lies inside the workspace", async ({ folder }) => {
  const home = join(folder, ".picoclaw");
  const { use } = await toolsIn(
    folder,
    {},
    { root: folder, env: { PICOCLAW_HOME: home }, skills: [join(home, "skills")] },
  );
  const path = join(home, "skills/a/SKILL.md");
  writeTo(path, "text");
  expect((await use("read_file", { path })).outcome).toBe("ok");
  expect((await use("append_file", { path, content: "x" })).outcome).toBe("denied");
});

test("an allowed path inside such a home opens that path alone", async ({ folder }) => {
  const home = join(folder, ".picoclaw");
  const settings = { tools: { allow_read_paths: [`^${home}/notes/`] } };
  const { use } = await toolsIn(folder, settings, {
    root: folder,
    env: { PICOCLAW_HOME: home, PICOCLAW_CONFIG: join(folder, "config.json") },
  });
  for (const name of ["notes", "other"]) writeTo(join(home, name, "a.txt"), "text");
  expect((await use("read_file", { path: join(home, "notes/a.txt") })).outcome).toBe("ok");
  expect((await use("read_file", { path: join(home, "other/a.txt") })).outcome).toBe("denied");
});
