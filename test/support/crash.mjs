// Loaded into the built gateway with --import. Kills it, as kill -9 would, right after a chosen commit.
// CRASH_AFTER is `event:N` for the commit of the Nth event, or `write:N` for the Nth commit that writes anything.
import { register } from "node:module";
import { DatabaseSync as Driver } from "@photostructure/sqlite";

const [unit, target] = process.env.CRASH_AFTER.split(":");
const counted = unit === "event" ? /^INSERT INTO events/ : /^BEGIN IMMEDIATE/;
let count = 0;

export function DatabaseSync(...args) {
  const db = new Driver(...args);
  const prepare = db.prepare.bind(db);
  return Object.defineProperty(db, "prepare", { value: (sql) => watched(prepare(sql), sql) });
}

function watched(statement, sql) {
  const run = statement.run.bind(statement);
  return Object.defineProperty(statement, "run", {
    value(...values) {
      const result = run(...values);
      if (counted.test(sql)) count++;
      if (sql === "COMMIT" && count >= Number(target)) process.kill(process.pid, "SIGKILL");
      return result;
    },
  });
}

// From here on, the gateway gets this module in place of the driver.
const hook = `export const resolve = (name, context, next) =>
  next(name === "@photostructure/sqlite" ? ${JSON.stringify(import.meta.url)} : name, context);`;
register(`data:text/javascript,${encodeURIComponent(hook)}`);
