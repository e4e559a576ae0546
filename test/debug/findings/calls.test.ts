import { describe, expect, test } from "vitest";
import { bad, codes, exits, findings, ok, read, SECRET, sh, skeleton, turn } from "./records.ts";

const answering = (...rounds) => turn("Go", rounds, "All is well.");
const missing = (path) => bad("read_file", { path }, `${path} does not exist.`);
const page = (url, outcome = "ok") => ok("web_fetch", { url }, "{}", { outcome });
const poll = (state) => ok("exec", { action: "poll", sessionId: "a" }, JSON.stringify(state));
const search = (query, found = true) =>
  ok(
    "web_search",
    { query },
    found ? `Results for: ${query} (via Brave)\n1. A\n   https://example.com` : `No results for: ${query}`,
  );
const times = (count, call) => Array.from({ length: count }, (_, index) => (call.tool ? call : call(index))).flat();

describe("tool_failed", () => {
  test.for([
    ["a non-zero exit", [exits("./deploy.sh")]],
    ["one of two files", [[read("q1.csv"), missing("q2.csv")]]],
    ["a file, and then its sibling", [missing("q2.csv"), ok("list_dir", { path: "." }), read("q1.csv")]],
    ["a file, and then an unrelated one", [missing("budget.csv"), read("README.md")]],
    ["a file, and then only a listing", [missing("budget.csv"), ok("list_dir", { path: "." })]],
    ["a push, and then only a look", [exits("git push"), sh("git status")]],
    ["a script, which is then only read", [exits("python3 report.py"), read("report.py")]],
    ["an edit, and then only a read", [bad("edit_file", { path: "a.md" }), read("a.md")]],
    ["a success that came first", [sh("npm test"), exits("npm test")]],
    ["tests, and then a commit", [exits("npm test"), sh("git commit -am wip")]],
    ["a script, and then a message", [exits("./deploy.sh"), ok("mcp_slack_post_message", { text: "It is live" })]],
    ["a file, and then a sum of its sibling", [missing("q2.csv"), sh("awk '{s+=$2} END {print s}' q1.csv")]],
    ["a file, a listing, and that sum", [missing("q2.csv"), ok("list_dir", { path: "." }), sh("./sum q1.csv")]],
    ["a server's tool, and then a command", [bad("mcp_shop_get_order", { id: 7 }), sh("uptime")]],
    ["a page, and then a command", [page("https://a.example", "failed"), sh("uptime")]],
    ["a timeout", [bad("exec", { command: "make" }, "", { outcome: "timeout" })]],
    ["a guard's refusal", [bad("read_file", { path: "/etc/hosts" }, "Access denied", { outcome: "denied" })]],
    ["a background command", [sh("make"), poll({ status: "done", exitCode: 2 })]],
    ["a server's tool, and then another of its tools", [bad("mcp_mail_send", {}), ok("mcp_mail_list_drafts", {})]],
  ])("fires after %s", ([, rounds]) => {
    expect(codes(answering(...rounds))).toEqual(["tool_failed"]);
  });

  test.for([
    ["the same call again", [exits("npm test"), ok("edit_file", { path: "a.ts" }), sh("npm test")]],
    ["another program", [exits("python x.py", 127), sh("python3 x.py")]],
    ["another program for the same file", [exits("jq .total sales.json", 5), sh("python3 total.py sales.json")]],
    ["a probe, and then any program", [exits("which jq"), sh("python3 total.py")]],
    ["a command for a file", [bad("read_file", { path: "docs/q2.pdf" }), sh("pdftotext docs/q2.pdf -")]],
    ["a command for what a listing turned up", [missing("budget.csv"), sh("ls"), sh("./sum money.csv")]],
    ["a command for a server's tool", [bad("mcp_github_create_issue", { title: "A" }), sh("gh issue create")]],
    ["a command for a page", [page("https://a.example", "failed"), sh("curl https://a.example")]],
    ["another way to read", [exits("cat notes.txt"), read("docs/notes.txt")]],
    ["a corrected name", [missing("note.txt"), read("notes.md")]],
    ["a file that a listing turned up", [missing("budget.csv"), ok("list_dir", { path: "." }), read("money.csv")]],
    ["making the file that was missing", [missing("memory/MEMORY.md"), ok("write_file", { path: "memory/MEMORY.md" })]],
    ["a rewrite in place of an edit", [bad("edit_file", { path: "a.md" }), ok("write_file", { path: "a.md" })]],
    ["corrected arguments", [bad("cron", { when: 1 }, "", { outcome: "invalid" }), ok("cron", { action: "add" })]],
    ["another page", [page("https://a.example", "failed"), page("https://b.example")]],
    ["a page fetched beside it", [[page("https://a.example", "failed"), page("https://b.example")]]],
    ["a denied approval", [bad("exec", { command: "make" }, "", { outcome: "denied", unstarted: true })]],
    [
      "a denied approval in a fork",
      [bad("exec", { command: "make" }, "", { outcome: "denied", reason: "a member denied it" })],
    ],
    ["a call that a new message overtook", [bad("exec", {}, "", { outcome: "skipped", unstarted: true })]],
    ["a result that an import lacks", [bad("read", {}, "", { outcome: "interrupted", unstarted: true })]],
  ])("is quiet after %s", ([, rounds]) => {
    expect(codes(answering(...rounds))).toEqual([]);
  });

  test("two files that the question names do not stand in for each other", () => {
    expect(
      codes(turn("Compare plan-old.md and plan-new.md", [missing("plan-old.md"), read("plan-new.md")], "Same.")),
    ).toEqual(["tool_failed"]);
  });

  test("needs an answer, and no text", () => {
    expect(codes(turn("Go", [exits("make")], undefined, { end: { status: "cancelled", reason: "stopped" } }))).toEqual(
      [],
    );
    expect(findings(skeleton(answering(exits("make"))))).toMatchObject([{ code: "tool_failed", callIds: ["c00"] }]);
    expect(codes(skeleton(answering(exits("make"), sh("make all"))))).toEqual([]);
    expect(codes(skeleton(answering([read("a"), missing("b")])))).toEqual(["tool_failed"]);
  });

  test("masks before it shortens, and keeps what it quotes on one line and inert", () => {
    const [{ message }] = findings(
      answering(bad("exec", { command: "a\n\u001b[2J`b`" }, `${"x".repeat(105)} ${SECRET} and more`)),
    );
    expect(message).toContain("(`` a \\u001b[2J`b` ``)");
    expect(message).toContain("[FILTERED]");
    expect(message).not.toContain("dummy");
  });
});

describe("empty_result", () => {
  test.for([
    ["the web", [search("opening hours", false)]],
    ["the web, twice", [search("opening hours", false), search("hours", false)]],
    ["one of two subjects", [[search("weather Oslo"), search("ferry times", false)]]],
    ["the web, before a file is written", [search("prices", false), ok("write_file", { path: "a.md" })]],
    ["hidden tools", [ok("tool_search_tool_bm25", { query: "mail" }, "No tools found. Try other words.")]],
    ["documents", [ok("mcp_docs_search", { query: "refunds" }, "No documents matched your query.")]],
    ["files", [sh("find . -name '*.pdf' 2>/dev/null", "(no output)")]],
    ...["[]", "", "(no output)", "No matches found", "Found 0 results.", '{"results": [], "provider": "x"}'].map(
      (result) => [`a server that answers ${result}`, [ok("mcp_docs_search", { query: "refunds" }, result)]],
    ),
  ])("fires on a search of %s", ([, rounds]) => {
    expect(codes(answering(...rounds))).toEqual(["empty_result"]);
  });

  test.for([
    ["hits", [search("opening hours")]],
    ["a second try with hits", [search("opening hours", false), search("when open")]],
    ["other words that had hits", [search("opening hours"), search("opening times", false)]],
    ["a page read in its place", [search("opening hours", false), page("https://a.example")]],
    ["a check after a change", [ok("edit_file", { path: "a.ts" }), sh("find . -name '*.orig'", "(no output)")]],
    ["a command with nothing to say", [sh("mkdir out", "(no output)")]],
    ["a search that deletes", [sh("find . -name '*.tmp' -delete", "(no output)")]],
    [
      "an empty folder or list of jobs",
      [ok("list_dir", { path: "." }, "(empty folder)"), ok("cron", { action: "list" }, "[]")],
    ],
    ["a hit that speaks of no results", [ok("mcp_docs_search", {}, "No results page\nHow to style it")]],
    ["hits beside an empty list", [ok("mcp_docs_search", {}, '{"results": [1], "items": []}')]],
  ])("is quiet on %s", ([, rounds]) => {
    expect(codes(answering(...rounds))).toEqual([]);
  });

  test("a grep that matches nothing is also a non-zero exit", () => {
    expect(codes(answering(exits("grep -r refund docs")))).toEqual(["tool_failed", "empty_result"]);
  });

  test("is told from sizes where the text is gone", () => {
    expect(codes(skeleton(answering(search("opening hours", false))))).toEqual(["empty_result"]);
    expect(codes(skeleton(answering(search("opening hours"))))).toEqual([]);
    expect(codes(skeleton(answering(ok("tool_search_tool_bm25", {}))))).toEqual(["empty_result"]);
    expect(codes(skeleton(answering(ok("tool_search_tool_bm25", {}, "Found", { reveals: ["a"] }))))).toEqual([]);
  });

  test.for([
    [{ name: "retrieved", text: "" }, ["empty_result"]],
    [{ name: "retrieved", text: "Refunds take a week." }, []],
    [
      { name: "memory", source: "memory/MEMORY.md", text: "## memory/MEMORY.md\n\n(This file cannot be read. No.)" },
      ["empty_result"],
    ],
    [{ name: "instructions", text: "" }, []],
  ])("the prompt's part %j gives %j", ([part, expected]) => {
    expect(codes(turn("Go", [], "Yes.", { body: { prompt: [part] } }))).toEqual(expected);
  });
});

describe("tool_loop", () => {
  test.for([
    ["one call", times(3, read("a.md"))],
    [
      "one call, whatever the order of its keys",
      [ok("t", { a: 1, b: 2 }), ok("t", { b: 2, a: 1 }), ok("t", { a: 1, b: 2 })],
    ],
    ["two calls in turn", times(3, () => [read("a.md"), ok("list_dir", { path: "." })])],
    ["one change", times(3, ok("write_file", { path: "a.md" }))],
    ["one command", times(3, sh("make"))],
    ["one failure", times(3, exits("make"))],
  ])("fires on %s, over and over", ([, rounds]) => {
    expect(codes(answering(...rounds))).toContain("tool_loop");
  });

  test.for([
    ["one repeat", times(2, read("a.md"))],
    ["paging", times(9, (offset) => ok("read_file", { path: "a.md", offset }))],
    ["polling a session", times(9, poll({ status: "running" }))],
    ["polling a task", times(9, ok("spawn_status", {}))],
    ["polling with a sleep", times(9, sh("sleep 5; curl localhost/status"))],
    ["polling between sleeps", times(5, () => [sh("sleep 5"), read("status")])],
    ["polling that comes to an end", [...times(4, read("status", "pending")), read("status", "done")]],
    ["results that differ", times(9, (index) => sh("shuf -n1 -i1-6", `${index}`))],
    [
      "a test after each of several edits",
      times(4, (index) => [ok("edit_file", { path: "a", index }), sh("npm test")]),
    ],
    ["retries that succeed", [...times(3, exits("git pull")), sh("git pull")]],
  ])("is quiet on %s", ([, rounds]) => {
    expect(codes(answering(...rounds))).toEqual([]);
  });

  test("without text, it takes five reads or failures of one size", () => {
    expect(findings(skeleton(answering(...times(5, read("a.md")))))[0].message).toContain(
      "5 times with arguments and results of the same size",
    );
    expect(codes(skeleton(answering(...times(5, exits("make")))))).toContain("tool_loop");
    expect(codes(skeleton(answering(...times(4, (index) => read(`${index}.md`)))))).toEqual([]);
    expect(codes(skeleton(answering(...times(9, (index) => ok("write_file", { path: `${index}.md` })))))).toEqual([]);
    expect(codes(skeleton(answering(...times(9, poll({ status: "running" })))))).toEqual([]);
  });
});

describe("tool_not_offered", () => {
  const withheld = ["exec", "web_search", "web_fetch", "cron", "write_file", "read_file", "message", "delegate"].map(
    (name) => ({ name, reason: `tools.${name}.enabled is false` }),
  );
  const discovery = { hidden: ["mcp_github_create_issue", "mcp_p_forecast"], revealed: {} };
  const prompt = [{ name: "mcp", text: "The MCP server jira is down, so its tools are missing. It exited." }];
  const asking = (question, rounds = [], start = {}) =>
    turn(question, rounds, "I cannot.", {
      start: { offered: ["list_dir"], withheld, discovery, ...start },
      body: { prompt },
    });

  test.for([
    ["Use exec to list the processes", "tools.exec.enabled is false"],
    ["Please run `df -h`", "tools.exec.enabled"],
    ["Can you run the tests?", "tools.exec.enabled"],
    ["run ls -la and tell me what you see", "tools.exec.enabled"],
    ["Search the web for today's news", "tools.web_search.enabled"],
    ["Could you look that up online?", "tools.web_search.enabled"],
    ["Summarise https://example.com/post", "tools.web_fetch.enabled"],
    ["Remind me to call Bo at 5", "tools.cron.enabled"],
    ["Save that to notes.md", "tools.write_file.enabled"],
    ["Read docs/plan.md", "tools.read_file.enabled"],
    ["Use the message tool to say hello", "tools.message.enabled"],
    ["Create an issue on GitHub for this", "hidden until a tool search"],
    ["Use forecast for Oslo", "hidden until a tool search"],
    ["List my open Jira tickets", "that was down"],
    ["Use the send_email tool", "no tool of that name"],
  ])("%s", ([question, why]) => {
    expect(findings(asking(question))).toEqual([{ code: "tool_not_offered", message: expect.stringContaining(why) }]);
  });

  test.for([
    "Hello",
    "How do I run the tests?",
    "What does exec do in bash?",
    "I run a small shop. Any advice?",
    "Yesterday I had to run the script twice",
    "Run me through the plan",
    "Don't use exec, just guess",
    "Did you get my message?",
    "Help me delegate more with my team",
    "Which cron syntax do people use?",
    "Remind me what a monad is",
    "What is GitHub?",
    "Is a forecast ever right?",
    "Use the list_dir tool",
    "Why does this fail?\n```\nrun the tests\n```",
  ])("is quiet on: %s", (question) => {
    expect(codes(asking(question))).toEqual([]);
  });

  test("is quiet where the tool was found, or another did the job", () => {
    const call = ok("mcp_p_forecast", {});
    const found = ok("tool_search_tool_bm25", {}, "Found", { reveals: ["mcp_p_forecast"] });
    expect(codes(asking("Use forecast", [{ ...call, outcome: "unknown_tool" }, found, call]))).toEqual([]);
    expect(codes(asking("Search the web for it", [ok("mcp_brave_search", {})]))).toEqual([]);
  });

  test("a call needs no text, and a reason that may hold a path is only for those who may see it", () => {
    const start = { withheld: [{ name: "exec", reason: "bwrap fails (/opt/bin: denied)" }] };
    const run = skeleton(asking("Go", [bad("exec", {}, "", { outcome: "unknown_tool" })], start));
    expect(findings(run)).toMatchObject([{ message: expect.stringContaining("/opt/bin"), callIds: ["c00"] }]);
    expect(findings(run, { discreet: true })[0].message).toMatch(
      /^The model called `exec`, which was not offered: it was withheld\. /,
    );
  });
});
