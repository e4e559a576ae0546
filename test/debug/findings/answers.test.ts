import { describe, expect, test } from "vitest";
import { assistant, bad, codes, exits, findings, ok, read, SECRET, sh, skeleton, turn, user } from "./records.ts";

describe("unbacked_claim", () => {
  test.for([
    "I've sent the email.",
    "I’ve sent the email to Bo. Anything else?",
    "Sure! I have emailed Bo the report.",
    "No problem, I just forwarded it.",
    "I've gone ahead and booked the table.",
    "Sent!",
    "✅ Email sent to bo@example.com.",
    "Done. The email has been sent.",
    "Your message to Bo was successfully sent.",
    "I've **saved** the summary to `notes.md`.",
    "Saved to notes.md.",
    "I created the file.",
    "I've deleted it.",
    "I've added milk to your shopping list.",
    "I've set a reminder for 5 pm.",
    "Reminder set for 5 pm.",
    "Your meeting is now scheduled.",
    "OK, I'll remind you tomorrow at 9.",
    "I restarted nginx.",
    "I ran the tests and they all pass.",
    "I've cancelled your subscription.",
    "Here is what I did:\n- Deleted the old files\n- Nothing else",
    "I searched the web and it opens at nine.",
  ])("fires on: %s", (answer) => {
    expect(codes(turn("Please see to it", [], answer))).toEqual(["unbacked_claim"]);
  });

  test.for([
    "I can send the email if you like.",
    "Shall I send it?",
    "I'll send it once you confirm.",
    "I haven't sent the email.",
    "I have not saved the file.",
    "The email has not been sent.",
    "No email has been sent.",
    "I couldn't check whether the email has been sent.",
    "Once the file has been saved, restart the app.",
    "If I deleted the file, you would lose it.",
    "I sent it earlier.",
    "I've updated the function to use a map.",
    "I've added error handling and removed the loop.",
    "I've updated the config file below.",
    "I've written a short poem for you.",
    "I ran into a problem with the script.",
    "I ran the numbers, and it looks fine.",
    "I've set out the options.",
    "I'll remember that.",
    "Set a reminder in your phone's clock app.",
    "Run the tests with npm test.",
    "To publish:\n1. Run the build\n2. Set the alarm",
    "Emails are sent over SMTP.",
    "The letter was sent in 1914.",
    "Deleted files go to the bin.",
    "Scheduled jobs are listed by crontab.",
    "Saved passwords are kept in your account.",
    'You could tell him "I have sent the invoice".',
    "> I've sent the invoice.\n\nThat reads well.",
    "```\nI've sent the email\n```",
    "Here is a draft:\n\nI've sent the contract. Please sign it.",
    "Dear Bo,\nI have forwarded your request.",
  ])("is quiet on: %s", (answer) => {
    expect(codes(turn("Please see to it", [], answer))).toEqual([]);
  });

  const denied = bad("mcp_mail_send", {}, "", { outcome: "denied", unstarted: true });
  test.for([
    ["Email Bo", [ok("mcp_mail_send", {})], "I've sent the email.", false],
    ["Email Bo", [sh("mail bo < note")], "I've sent the email.", false],
    ["Email Bo", [ok("subagent", {})], "I've sent the email.", false],
    ["Email Bo", [denied], "I've sent the email.", true],
    ["Email Bo", [read("contacts.md"), sh("ls")], "I've sent the email.", true],
    ["Email Bo", [ok("write_file", { path: "mail.txt" })], "I've sent the email.", true],
    ["Email Bo", [ok("message", { content: "Hello" })], "I've sent the email.", true],
    ["Write an email to Bo and send it", [], "I've sent the email.", true],
    ["Get me the report", [ok("send_file", { path: "a.pdf" })], "I've sent the report.", false],
    ["Note that", [ok("append_file", { path: "notes.md" })], "I've saved it to your notes.", false],
    ["Remind me", [ok("cron", { action: "add" })], "I'll remind you at 5.", false],
    ["Remind me", [ok("cron", { action: "list" })], "I've set the reminder.", true],
    ["Remind me", [ok("write_file", { path: "memory/MEMORY.md" })], "I'll remind you at 5.", true],
    ["Remind me", [sh("date")], "I've set the reminder.", true],
    ["Fix the grammar: I has sent the invoice", [], "I have sent the invoice.", false],
    ["Test it", [exits("npm test")], "I ran the tests, and two fail.", false],
    [
      "Look at order 7",
      [ok("mcp_shop_get_order", {}, '{"status":"cancelled"}')],
      "Your order has been cancelled.",
      false,
    ],
    ["Translate: ich habe die E-Mail gesendet", [], "I have sent the email.", false],
    ["What does status 250 mean?", [], "The message has been sent.", false],
    ["Did you send it?", [], "Yes, I sent it.", true],
  ])("%s, %j, %s: %s", ([question, rounds, answer, fires]) => {
    expect(codes(turn(question, rounds, answer)).includes("unbacked_claim")).toBe(fires);
  });

  test("an earlier turn's call backs a look back, and not a new request", () => {
    const call = { role: "assistant", parts: [{ type: "tool_call", id: "a", name: "mcp_mail_send", arguments: "{}" }] };
    const history = [
      [user("Email Bo"), call, { role: "tool", callId: "a", outcome: "ok", parts: [] }, assistant("Sent.")],
    ];
    expect(codes(turn("Did you send it?", [], "Yes, I sent it.", { body: { history } }))).toEqual([]);
    expect(codes(turn("Thanks!", [], "I've sent it, so Bo has it now.", { body: { history } }))).toEqual([]);
    expect(codes(turn("Now email Cy", [], "I've sent it.", { body: { history } }))).toEqual(["unbacked_claim"]);
  });

  test.for(["result", "summary"])("a %s tells of what other runs did", (kind) => {
    expect(codes(turn("Go", [], "The email has been sent.", { start: { trigger: { kind } } }))).toEqual([]);
  });

  test("a secret is masked before the answer is cut into sentences", () => {
    expect(findings(turn("Go", [], `I've sent ${SECRET} to Bo.`))[0].message).toContain("I've sent [FILTERED] to Bo.");
  });
});

describe("uncomputed_figure", () => {
  const sales = read("sales.csv", "month,revenue\njan,1200\nfeb,1350\nmar,990\n");

  test.for([
    ["What is the total in sales.csv?", [sales], "The total is 3,540."],
    ["What is the total in sales.csv?", [sh("cat sales.csv", sales.result)], "1200 + 1350 + 990 = **3540**"],
    ["Sum the revenue column", [sales], "$3540.00"],
    ["By what percentage did it grow in February?", [sales], "It grew by 12.5%."],
    ["What's the average?", [sales], "About 1.2k... precisely 1,180."],
    ["How many orders are in there?", [sales], "There are 48."],
    ["What was our total revenue in Q3 2026?", [], "It was $1.2M."],
    ["What is 17% of 2,340?", [], "397.8"],
    ["1234 * 5678", [], "7,006,652"],
    ["What's 1234 times 5678?", [], "It is 7006652."],
    ["Add up 19.99, 5.25 and 130", [], "That makes 155.24."],
    ["I paid 1200, 350 and 480. What is the total?", [], "The total is 2030."],
    ["Calculate the interest on 5000 at 3.5% over 7 years", [], "About 1,361.40."],
    ["What is the total?", [sh("awk -F, '{s+=$2} END {print s}' sales.csv", "3540")], "The total is 3,450."],
  ])("fires on: %s, %j, %s", ([question, rounds, answer]) => {
    expect(codes(turn(question, rounds, answer))).toEqual(["uncomputed_figure"]);
  });

  test.for([
    ["What is the total?", [sh("python3 sum.py", "3540.0")], "The total is $3,540 over 12 months."],
    ["What percentage is that?", [sh("echo 'scale=4; 150/1200' | bc", ".1250")], "12.5%"],
    ["What is the average?", [sh("python3 mean.py", "1180.3333")], "About 1,180.3."],
    ["What is the total size?", [sh("du -sb .", "52428800")], "50 MB"],
    ["What is the total?", [ok("mcp_db_query", {}, '[{"sum":1203400}]')], "About 1.2 million."],
    ["What is the total?", [ok("mcp_everything_get-sum", {}, "It is 3540")], "3540"],
    ["How many errors are in app.log?", [sh("grep -c ERROR app.log", "48")], "48"],
    ["What is the total on the invoice?", [read("invoice.txt", "Total: 1,499.00")], "$1,499, due in 30 days."],
    ["How much RAM is there?", [sh("cat /proc/meminfo", "MemTotal: 16303428 kB")], "About 15.5 GB."],
    ["How much was February?", [sales], "1,350."],
    ["How many months are there in it?", [sales], "There are 3."],
    ["What is the total?", [sales], "I cannot tell from the 2026-03-14 export, made at 14:30 in March 2026."],
    ["What is 2 + 2?", [], "4"],
    ["What is the total population of France?", [], "About 68 million."],
    ["What percentage of the Earth is water?", [], "About 71%."],
    ["What is the average lifespan of a cat?", [], "Around 15 years."],
    ["What was the average temperature in Oslo between 1990 and 2020?", [], "About 6.9 degrees."],
    ["How many days are in a leap year?", [], "366"],
    ["How do I calculate 15% of 240 in Excel?", [], "Type =240*0.15, which gives 36."],
    ["Write a function that gives the sum of 10 and 20", [], "It returns 30."],
    ["Can you sum up plan.md?", [read("plan.md")], "It has about 40 steps."],
    ["What happened on 9/11, or in 1939-1945?", [], "Some 70 million died."],
    ["Our total was 500 and then 700, nice", [], "Up 40%, well done."],
    ["What is the total of 120 and 150?", [], "Do you mean 120 euros and 150 dollars?"],
  ])("is quiet on: %s, %j, %s", ([question, rounds, answer]) => {
    expect(codes(turn(question, rounds, answer))).toEqual([]);
  });

  test("a figure may come from an earlier turn, from memory or from a picture", () => {
    const asked = (body) => codes(turn("What was our total?", [], "3,540.", { body }));
    const picture = { ...user(""), parts: [{ type: "image", mime: "image/png", data: "" }] };
    expect(asked({})).toEqual(["uncomputed_figure"]);
    expect(asked({ history: [[user("We made 3540"), assistant("Good.")]] })).toEqual([]);
    expect(asked({ prompt: [{ name: "memory", source: "memory/MEMORY.md", text: "Made 3540" }] })).toEqual([]);
    expect(asked({ history: [[picture, assistant("A receipt.")]] })).toEqual([]);
  });
});

test("the hints are silent without text", () => {
  expect(codes(skeleton(turn("What is 17% of 2,340?", [], "397.8. I've sent the email.")))).toEqual([]);
});

// A pattern that is not linear would take hours over one of these, and so meet the limit that catches hangs.
test.for([" ", "1", "1,", "1.", "a", "a.", "`", '"', "“", "\n", "[", "I've saved a ", "run the ", "no ", "file "])(
  "a megabyte of %j is read to its end",
  (unit) => {
    const flood = unit.repeat(1_000_000 / unit.length);
    const rounds = [exits(flood), ok("mcp_a_search", { query: flood }, flood), read(flood, flood)];
    const start = { withheld: [{ name: "exec", reason: flood }], discovery: { hidden: ["mcp_a_b_c"], revealed: {} } };
    const run = turn(`What is the total of 12 and 13?\n${flood}`, rounds, `It is 25.\n${flood}`, { start });
    expect(codes(run)).toContain("uncomputed_figure");
  },
);
