import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { containing, test, writeTo } from "../support/harness.ts";
import { SECRET, toolsIn } from "../support/tools.ts";

const ARGS = {
  read_file: {},
  list_dir: {},
  write_file: { content: "x", overwrite: true },
  append_file: { content: "x" },
  edit_file: { old_text: "kept", new_text: "x" },
};

test("the tools have PicoClaw's parameters", async ({ folder }) => {
  const { tools } = await toolsIn(folder);
  const described = ({ properties, required = [] }) =>
    Object.keys(properties)
      .map((name) => (required.includes(name) ? `${name}*` : name))
      .join(" ");
  expect(Object.fromEntries(tools.map(({ name, parameters }) => [name, described(parameters)]))).toEqual({
    message: "content* channel chat_id reply_to_message_id",
    send_file: "path* filename",
    read_file: "path* offset length",
    write_file: "path* content* overwrite",
    edit_file: "path* old_text* new_text*",
    append_file: "path* content*",
    list_dir: "path*",
    exec: "action command cwd timeout background pty sessionId data keys",
    web_search: "query* count range",
    web_fetch: "url* maxChars",
  });
});

test("write, append, edit, read and list work together", async ({ folder }) => {
  const { use } = await toolsIn(folder);
  await use("write_file", { path: "a/b.txt", content: "one\n", overwrite: null });
  await use("append_file", { path: "a/b.txt", content: "two\n" });
  await use("edit_file", { path: "a/b.txt", old_text: "one", new_text: "$& 1" });
  await use("append_file", { path: "..notes", content: "" });
  expect((await use("read_file", { path: "a/b.txt" })).text).toBe("[END OF FILE, 9 bytes]\n$& 1\ntwo\n");
  expect((await use("list_dir", { path: "." })).text).toBe("FILE: ..notes\nDIR:  a");
});

test("no tool leaves the workspace, by path or by link", async ({ folder }) => {
  const { root, use } = await toolsIn(folder);
  const outside = join(folder, "work-outside");
  writeTo(join(outside, "file"), "kept");
  symlinkSync(outside, join(root, "folder-link"));
  symlinkSync(join(outside, "file"), join(root, "file-link"));
  symlinkSync("../work-outside/new", join(root, "dangling"));
  symlinkSync("dangling", join(root, "chain"));
  const paths = [
    "../work-outside/file",
    join(outside, "file"),
    "folder-link",
    "folder-link/file",
    "folder-link/new/deep",
    "file-link",
    "dangling",
    "dangling/deep",
    "chain",
  ];
  for (const path of paths) {
    for (const [name, args] of Object.entries(ARGS))
      expect((await use(name, { path, ...args })).outcome, `${name} ${path}`).toBe("denied");
  }
  expect([readdirSync(outside), readFileSync(join(outside, "file"), "utf8")]).toEqual([["file"], "kept"]);
});

test("a link that stays inside is followed, and is still a link after an edit", async ({ folder }) => {
  const { root, use } = await toolsIn(folder);
  writeTo(join(root, "real"), "old");
  symlinkSync("real", join(root, "link"));
  await use("edit_file", { path: "link", old_text: "old", new_text: "new" });
  expect(readFileSync(join(root, "real"), "utf8")).toBe("new");
});

test.for([
  [{ agents: { defaults: { allow_read_outside_workspace: true } } }, ["ok", "denied"]],
  [{ agents: { defaults: { restrict_to_workspace: false } } }, ["ok", "ok"]],
  [{ tools: { allow_read_paths: ["/shared$"] } }, ["ok", "denied"]],
  [{ tools: { allow_write_paths: ["/shared$"] } }, ["denied", "ok"]],
])("%j lets outside reads and writes end as %j", async ([settings, outcomes], { folder }) => {
  const { use } = await toolsIn(folder, settings);
  writeTo(join(folder, "shared"), "x");
  const results = [
    await use("read_file", { path: "../shared" }),
    await use("append_file", { path: "../shared", content: "y" }),
  ];
  expect(results.map(({ outcome }) => outcome)).toEqual(outcomes);
});

test("paging by bytes gives the whole file and splits no character", async ({ folder }) => {
  const { root, use } = await toolsIn(folder);
  const content = "aé😀中".repeat(5);
  writeTo(join(root, "f"), content);
  for (const length of [1, 2, 5, 7]) {
    let read = "";
    for (let offset = 0; !Number.isNaN(offset); ) {
      const [head, text] = (await use("read_file", { path: "f", offset, length })).text.split("\n");
      read += text;
      offset = Number(/offset=(\d+)/.exec(head)?.[1]);
    }
    expect(read).toBe(content);
  }
});

test("a read stops at 64 KiB, whatever is asked", async ({ folder }) => {
  const { root, use } = await toolsIn(folder);
  writeTo(join(root, "f"), "x".repeat(70_000));
  expect((await use("read_file", { path: "f", length: 1e9 })).text).toBe(
    `[TRUNCATED at byte 65536 of 70000. Go on with offset=65536]\n${"x".repeat(65_536)}`,
  );
});

test("in lines mode it pages by whole lines", async ({ folder }) => {
  const { root, use } = await toolsIn(folder, { tools: { read_file: { mode: "lines", max_read_file_size: 10 } } });
  writeTo(join(root, "f"), "one\ntwo\nthree\na very long line\nend");
  const read = async (args) => (await use("read_file", { path: "f", ...args })).text;
  expect(await read({})).toBe("[TRUNCATED. Go on with start_line=3]\none\ntwo\n");
  expect(await read({ start_line: 2, max_lines: 1 })).toBe("[TRUNCATED. Go on with start_line=3]\ntwo\n");
  expect(await read({ start_line: 4 })).toBe(
    "[TRUNCATED. Line 4 is cut at 10 bytes. Go on with start_line=5]\na very lon",
  );
  expect(await read({ start_line: 5 })).toBe("[END OF FILE, 34 bytes]\nend");
});

test("an edit keeps the rest of a file's bytes, its line ends and its mode", async ({ folder }) => {
  const { root, use } = await toolsIn(folder);
  const path = join(root, "f");
  writeTo(path, Buffer.from("caf\xe9\r\none\r\ntwo\r\n", "latin1"));
  chmodSync(path, 0o775);
  await use("edit_file", { path: "f", old_text: "one\ntwo", new_text: "1\n2" });
  expect([readFileSync(path, "latin1"), statSync(path).mode & 0o777, readdirSync(root)]).toEqual([
    "caf\xe9\r\n1\r\n2\r\n",
    0o775,
    ["f"],
  ]);
});

test("changes from several conversations at once are all kept", async ({ folder }) => {
  const { root, use } = await toolsIn(folder);
  writeTo(join(root, "f"), "abcde");
  const changes = [..."abcde"].flatMap((letter) => [
    use("edit_file", { path: "f", old_text: letter, new_text: letter.toUpperCase() }),
    use("append_file", { path: "f", content: "!" }),
  ]);
  await Promise.all(changes);
  expect(readFileSync(join(root, "f"), "utf8")).toBe("ABCDE!!!!!");
});

test.for([
  ["write_file", { path: "f", content: "x" }, "f already exists.\nSet overwrite"],
  ["write_file", { path: "f/under", content: "x" }, "not a folder"],
  ["write_file", { path: ".", content: "x", overwrite: true }, "is a folder"],
  ["edit_file", { path: "f", old_text: "b", new_text: "" }, "old_text is not in f"],
  ["edit_file", { path: "f", old_text: "aa", new_text: "" }, "more than once"],
  ["read_file", { path: "missing" }, "missing does not exist"],
  ["read_file", { path: "." }, "is a folder"],
  ["read_file", { path: "binary" }, "not UTF-8 text"],
  ["read_file", { path: "pipe" }, "not a regular file"],
  ["append_file", { path: "pipe", content: "x" }, "not a regular file"],
  ["read_file", { path: "f", offset: "1" }, "offset: Invalid input: expected number"],
  ["list_dir", { path: "f" }, "not a folder"],
])("%s %j says what is wrong and changes nothing", async ([name, args, message], { folder }) => {
  const { root, use } = await toolsIn(folder);
  writeTo(join(root, "f"), "aaa");
  writeTo(join(root, "binary"), "\0\x01");
  execFileSync("mkfifo", [join(root, "pipe")]);
  expect(await use(name, args)).toMatchObject({
    outcome: expect.stringMatching(/failed|invalid/),
    text: containing(message),
  });
  expect(readFileSync(join(root, "f"), "utf8")).toBe("aaa");
});

test("a page never ends inside a secret, whose halves could not be masked", async ({ folder }) => {
  const { root, use } = await toolsIn(folder);
  writeTo(join(root, "f"), `key=${SECRET} rest`);
  expect((await use("read_file", { path: "f", length: 10 })).text).toBe(
    `[TRUNCATED at byte 29 of 34. Go on with offset=29]\nkey=${SECRET}`,
  );
});

test("~ is the home folder, and not a name in the workspace", async ({ folder }) => {
  const { root, use } = await toolsIn(folder);
  expect(await use("list_dir", { path: "~" })).toMatchObject({
    outcome: "denied",
    text: containing("~ is outside the workspace"),
  });
  await use("write_file", { path: "~notes", content: "" });
  expect(readdirSync(root)).toEqual(["~notes"]);
});
