import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { accessUnder } from "../../src/tools/access.ts";
import { obedient, order } from "../support/agents.ts";
import { GUEST, test as withChat } from "../support/contract.ts";
import { containing, test, writeTo } from "../support/harness.ts";
import { serve } from "../support/http.ts";
import { calls, rounds, says } from "../support/model.ts";
import { conversationOn } from "../support/playground.ts";
import { lingerer, toolsIn } from "../support/tools.ts";
import { privatePlaces, WORKSPACES } from "../tools/private-places.ts";

const env = { PICOCLAW_TOOLS_EXEC_SANDBOX: "required" };

async function confined(folder, settings, options = {}) {
  const tools = await toolsIn(folder, settings, {
    ...options,
    env: { ...env, PICOCLAW_HOME: join(folder, "home"), ...options.env },
  });
  return { ...tools, sh: async (command, context) => (await tools.use("exec", { command }, context)).text };
}

/** For each path, whether a command can read it and whether it can change it. */
const rightsTo = (...paths) =>
  paths
    .map((path) => `(cat '${path}' >/dev/null && printf r; printf '' >>'${path}' && printf w) 2>/dev/null; printf ,`)
    .join("\n");

function program(path, script) {
  writeTo(path, `#!/bin/sh\n${script}`);
  chmodSync(path, 0o755);
}

test.for(WORKSPACES)(
  "with the workspace at ~/%s, the gateway's own files are closed",
  async (workspace, { folder }) => {
    const { root, home, files, use } = await privatePlaces(folder, workspace, "required");
    const before = files.map((file) => readFileSync(file, "utf8"));
    const sh = async (command, context) => (await use("exec", { command }, context)).text;
    expect(await sh(`echo made > ${root}/new; pwd`)).toBe(`${root}\n`);
    expect(readFileSync(join(root, "new"), "utf8")).toBe("made\n");
    expect(await sh(rightsTo(...files))).toBe(",".repeat(files.length));

    // Tidying up must not carry them to where the next command could read them.
    await sh(`mv keys/deep keys/moved; mv keys old-keys; mv secrets old; mv .picoclaw old; rm -f mcp.env config.json`);
    expect(await sh(`grep -rls hidden ${folder}; echo searched`)).toBe("searched\n");
    expect(files.map((file) => readFileSync(file, "utf8"))).toEqual(before);

    const guest = { trust: "guest", root: join(home, "guests/own") };
    mkdirSync(guest.root);
    expect(await sh(`(cat ${files.join(" ")} ${root}/new; echo x >${root}/new) 2>/dev/null; true`, guest)).toBe(
      "(no output)",
    );
    expect(readFileSync(join(root, "new"), "utf8")).toBe("made\n");
    expect(await sh("touch a; ls . ..", guest)).toBe(".:\na\n\n..:\nown\n");
  },
);

test("a command cannot supply settings that do not exist yet", async ({ folder }) => {
  const root = join(folder, "home");
  const { sh } = await confined(folder, {}, { root });
  expect(await sh(rightsTo(".security.yml", "guests/new"))).toBe(",,");
});

test("a command sees no other process, has no privilege, and has a /tmp of its own", async ({ site }) => {
  const outside = join(site.folder, "outside.txt");
  writeTo(outside, "x");
  const commands = [
    "cat /proc/[0-9]*/environ | grep -c dummy-variable; echo /proc/[0-9]*",
    "grep CapEff /proc/self/status; test -w /proc/sys/kernel/hostname || test -w /usr || test -w / || echo read-only",
    `test -e ${outside} || echo unseen; touch /tmp/left ~/left && echo written`,
    "test -e /tmp/left || test -e ~/left || echo gone",
  ];
  site.model.script = rounds({ calls: commands.map((command) => ["exec", { command }]) }, says("Done."));
  const { stderr } = await site.configure().run(["agent", "-m", "Go"], { env: { ...env, OTHER: "dummy-variable" } });
  expect(site.model.results).toEqual([
    "0\n/proc/1 /proc/2\n",
    "CapEff:\t0000000000000000\nread-only\n",
    "unseen\nwritten\n",
    "gone\n",
  ]);
  expect(existsSync(join(site.folder, "left"))).toBe(false);
  expect(stderr).not.toContain("WARN");
});

test("names resolve, the network answers, and the system's settings for both are there", async ({ folder }) => {
  const server = await serve((_request, _body, response) => response.end("answered"));
  onTestFinished(server.close);
  const { sh } = await confined(folder);
  expect(await sh(`node -e "fetch('http://localhost:${server.port}').then((r) => r.text()).then(console.log)"`)).toBe(
    "answered\n",
  );
  const settings = ["/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs/ca-certificates.crt"].filter(existsSync);
  expect(await sh(rightsTo(...settings))).toBe("r,".repeat(settings.length));
});

test("toolchains on PATH work read-only, without what lies beside them", async ({ folder }) => {
  const at = (path) => join(folder, path);
  program(at(".nvm/v1/bin/tool"), `cat ${at(".nvm/v1/lib/data")}`);
  program(at("venvs/a/bin/linked"), "echo linked");
  for (const file of [".nvm/v1/lib/data", ".nvm/v1/credentials", ".local/share/keys", "notes"])
    writeTo(at(file), "data\n");
  for (const bin of [".local/bin", "work/bin"]) mkdirSync(at(bin), { recursive: true });
  symlinkSync(at("venvs/a/bin/linked"), at(".local/bin/linked"));
  symlinkSync(at(".nvm/v1"), at("current"));
  symlinkSync(at("notes"), at("work/bin/notes"));
  const PATH = [at("current/bin"), at(".local/bin"), at("work/bin"), process.env.PATH].join(":");
  const { sh } = await confined(folder, {}, { env: { PATH } });
  expect(await sh("tool; linked")).toBe("data\nlinked\n");
  const seen = [".nvm/v1/lib/data", ".nvm/v1/credentials", ".local/share/keys", "notes"];
  expect(
    await sh(
      seen
        .map((file) => `test -r ${at(file)} && echo ${file}; test -w ${at(file)} && echo w;`)
        .join(" ")
        .concat(" true"),
    ),
  ).toBe(".nvm/v1/lib/data\n");
});

test("members get shared skills and plain allowed paths, less the gateway's own files", async ({ folder }) => {
  const at = (path) => join(folder, path);
  const files = ["home/skills/a", "read/a", "write/a", "read/config.json", "home/data/db"].map(at);
  for (const file of files) writeTo(file, "x");
  const tools = {
    allow_read_paths: [`^${at("read")}/`, `^${at("home/data")}/`, "\\.txt$"],
    allow_write_paths: [`^${at("write")}(/|$)`],
  };
  const { sh, warnings } = await confined(
    folder,
    { tools },
    { skills: [at("home/skills")], env: { PICOCLAW_CONFIG: at("read/config.json") } },
  );
  expect(await sh(rightsTo(...files))).toBe("r,r,rw,,,");
  expect(await sh(rightsTo(...files), { trust: "guest" })).toBe(",,,,,");
  expect(warnings).toEqual([containing("/\\.txt$/ is not a plain path")]);
});

test("each agent has its own workspace, also by way of a link or inside a toolchain", async ({ folder }) => {
  const at = (path) => join(folder, path);
  for (const file of ["work/a", "real/b", "app/lib/c/c", "app/bin/x"]) writeTo(at(file), "x");
  symlinkSync(at("real"), at("linked"));
  const list = [{ id: "a" }, { id: "b", workspace: at("linked") }, { id: "c", workspace: at("app/lib/c") }];
  const { sh } = await confined(
    folder,
    { agents: { list } },
    { env: { PATH: `${at("app/bin")}:${process.env.PATH}` } },
  );
  const command = rightsTo(...["work/a", "linked/b", "app/lib/c/c"].map(at));
  const results = await Promise.all(["work", "linked", "app/lib/c"].map((root) => sh(command, { root: at(root) })));
  expect(results).toEqual(["rw,,,", ",rw,,", ",,rw,"]);
});

test("a child in a session of its own ends too", async ({ folder }) => {
  const [{ sh }, child] = [await confined(folder), await lingerer()];
  await sh(`setsid ${child.command} & ${child.untilUp}`);
  await child.ended();
});

test("file tools work beside commands, and stay in a folder that is replaced under them", async ({ folder }) => {
  const { root, use, sh } = await confined(folder);
  await use("write_file", { path: "a/b/c", content: "1" });
  await use("append_file", { path: "a/b/c", content: "2" });
  await use("edit_file", { path: "a/b/c", old_text: "1", new_text: "3" });
  expect([await sh("cat a/b/c"), (await use("list_dir", { path: "a/b" })).text]).toEqual(["32", "FILE: c"]);
  expect((await use("read_file", { path: "no/such" })).text).toBe("no/such does not exist.");

  mkdirSync(join(folder, "outside"));
  await accessUnder({ exceptions: [], shared: [], confined: true }).file("a/new", root, async (target) => {
    renameSync(join(root, "a"), join(root, "moved"));
    symlinkSync(join(folder, "outside"), join(root, "a"));
    writeTo(target, "x");
  });
  expect([readdirSync(join(folder, "outside")), readdirSync(join(root, "moved"))]).toEqual([[], ["b", "new"]]);
});

withChat("a guest's command runs in the guest's folder once a member approves", async ({ chat, site }) => {
  site.write("USER.md", "private notes");
  chat.model.script = rounds(calls("exec", { command: `pwd; cat ${site.workspace}/USER.md` }), says("Done."));
  const gateway = await site.configure({ channel: { allow_from: ["1", "*"] } }).gateway([], { env });
  site.telegram.say(GUEST, "Go");
  await chat.press(chat.dm, "Approve");
  await site.answered(GUEST, "Done.");
  expect(site.model.results[0]).toMatch(/\/home\/guests\/\w+\n.*No such file/s);
  expect(gateway.stdout).not.toContain("not confined");
});

withChat(
  "in Agent mode a command has its conversation's folder and the skills, and no more",
  async ({ chat, site }) => {
    site.write("notes.txt", "the agent's own");
    site.write("skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up\n---\nSort by date.");
    chat.model.script = obedient;
    await chat.start({}, [], { env });
    const [own, other] = [await conversationOn(site, "agent"), await conversationOn(site, "agent")];
    await own.api.uploadFile(own.id, "a.txt", new Blob(["one of mine"]));
    await own.api.uploadFile(other.id, "b.txt", new Blob(["one of theirs"]));
    const command = [
      `cat uploads/a.txt ${other.folder}/uploads/b.txt ${site.workspace}/notes.txt ${site.workspace}/skills/tidy/SKILL.md`,
      `touch made ../planted ${site.workspace}/skills/planted`,
    ].join("; ");
    const [{ result }] = (await own.ask(order("exec", { command }))).replies[0].calls;
    expect(result).toMatch(/one of mine.*Sort by date/s);
    expect(result).not.toMatch(/one of theirs|the agent's own/);
    const paths = [join(own.folder, "made"), join(own.folder, "../planted"), join(site.workspace, "skills/planted")];
    expect(paths.map((path) => existsSync(path))).toEqual([true, false, false]);
  },
);
