import { chmodSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { writeDrafts } from "../../src/config/drafts.ts";
import { draftConfig, draftSecurity, editConfig } from "../../src/config/edit.ts";
import { readJson, readYaml } from "../../src/config/files.ts";
import { test, writeTo } from "../support/harness.ts";

const editSecurity = async (path, changes) => writeDrafts([await draftSecurity(path, changes)]);

const modeOf = (path) => statSync(path).mode & 0o777;

async function edited(folder, text, changes, edit = editConfig) {
  const path = join(folder, "file");
  writeTo(path, text);
  await edit(path, changes);
  return readFileSync(path, "utf8");
}

test("a change leaves every other byte as it was", async ({ folder }) => {
  const text = (port) =>
    `\ufeff// café\r\n{\r\n\t"mine": {"id": 900000000000000001},\r\n\t"gateway": {"port": ${port}}, // why\r\n}\r\n`;
  expect(await edited(folder, text(1), [[["gateway", "port"], 22]])).toBe(text(22));
});

test("what is added takes the file's indent and line ends, and a comment stays with its value", async ({ folder }) => {
  const text = '{\r\n\t"list": [\r\n\t\t1, // one\r\n\t],\r\n\t"a": 1 // about a\r\n}\r\n';
  const changes = [
    [["list", -1], 2],
    [["b", "c"], true],
  ];
  expect(await edited(folder, text, changes)).toBe(
    '{\r\n\t"list": [\r\n\t\t1, // one\r\n\t\t2,\r\n\t],\r\n\t"a": 1, // about a\r\n\t"b": {\r\n\t\t"c": true\r\n\t}\r\n}\r\n',
  );
});

test.for([
  ['{\n  "a": 1, // about a\n  "b": {"c": 2}\n}', '{\n  "a": 1 // about a\n}'],
  ['{\n  "b": 2,\n  // about c\n  "c": 3\n}', '{\n  // about c\n  "c": 3\n}'],
  ['{\n  "a": 1, // about a\n  "b": 2 }', '{\n  "a": 1 // about a\n   }'],
  ['{"b": 2,}', "{}"],
  ['{"a": 1}', '{"a": 1}'],
])("removing a key from %j keeps the rest", async ([before, after], { folder }) => {
  expect(await edited(folder, before, [[["b"], undefined]])).toBe(after);
});

test.for(["", "// nothing yet", "{}", '{"version": 3, "tools": null, "list": null}'])(
  "%j can be added to",
  async (text, { folder }) => {
    const changes = [
      [["tools", "mcp", "enabled"], true],
      [["list", -1], "a"],
    ];
    expect(await edited(folder, text, changes)).toContain(text.startsWith("//") ? text : "{");
    const { document } = await readJson(join(folder, "file"));
    expect(document).toEqual({ version: 3, tools: { mcp: { enabled: true } }, list: ["a"] });
  },
);

test("a new file is its owner's alone, and an old one keeps its mode and its link", async ({ folder }) => {
  const path = join(folder, "new", "config.json");
  await editConfig(path, [[["a"], 1]]);
  expect(readFileSync(path, "utf8")).toBe('{\n  "version": 3,\n  "a": 1\n}\n');
  expect(modeOf(path)).toBe(0o600);
  chmodSync(path, 0o664);
  symlinkSync(path, join(folder, "link"));
  await editConfig(join(folder, "link"), [[["a"], 2]]);
  expect(lstatSync(join(folder, "link")).isSymbolicLink()).toBe(true);
  expect([modeOf(path), (await readJson(path)).document.a]).toEqual([0o664, 2]);
});

test.for([
  ['{"a": {"b": 1}, "a": {}}', "a stands more than once"],
  ['{"a": ', "is not valid JSON"],
  ['{"a": "text"}', "Cannot save"],
])("%s is refused and left alone", async ([text, message], { folder }) => {
  await expect(edited(folder, text, [[["a", "b"], 2]])).rejects.toThrow(message);
  expect(readFileSync(join(folder, "file"), "utf8")).toBe(text);
  expect(readdirSync(folder)).toEqual(["file"]);
});

test(".security.yml keeps its comments and spellings, and becomes its owner's alone", async ({ folder }) => {
  const head = "\ufeff# café\r\nweb:\r\n  brave:\r\n    api_key: 007 # old\r\n  none: null\r\nmodel_list:\r\n";
  expect(await edited(folder, head, [[["model_list", "a:0", "api_keys"], ["null"]]], editSecurity)).toBe(
    `${head}  a:0:\r\n    api_keys:\r\n      - "null"\r\n`,
  );
  expect(modeOf(join(folder, "file"))).toBe(0o600);
});

test.for(["", "# mine\n", "---\n", "a: {}\n", "a: # mine\n"])(
  ".security.yml of %j can be added to",
  async (text, { folder }) => {
    const saved = await edited(folder, text, [[["a", "token"], "*1: #x"]], editSecurity);
    expect(saved.includes("# mine")).toBe(text.includes("# mine"));
    expect(await readYaml(join(folder, "file"))).toEqual({ a: { token: "*1: #x" } });
  },
);

test("if the second of two files cannot be written, the first is put back", async ({ folder }) => {
  const [kept, made, config] = ["kept.yml", "made.yml", "config.json"].map((name) => join(folder, name));
  const before = "\uFEFFkey:   old # mine\r\n";
  writeTo(kept, before);
  writeTo(config, "{}");
  const change = [[["key"], "new"]];
  const drafts = [
    await draftSecurity(kept, change),
    await draftSecurity(made, change),
    await draftConfig(config, change),
  ];
  rmSync(config);
  await expect(writeDrafts(drafts)).rejects.toThrow(config);
  expect([readdirSync(folder), readFileSync(kept, "utf8")]).toEqual([["kept.yml"], before]);
});
