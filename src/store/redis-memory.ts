import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { messageOf } from "../text/errors.ts";
import { Unreachable } from "./database.ts";
import { type Content, type Kept, type Memory, OVERHEAD, ROOM, type Shelf, UNSTORED } from "./memory.ts";

/* A shelf is three keys: its bodies by reference, the references by their last use, and its size. */

const PRELUDE = `
  local bodies, used, size = KEYS[1], KEYS[2], KEYS[3]
  local function touch(ref)
    local newest = redis.call('ZRANGE', used, -1, -1, 'WITHSCORES')[2]
    redis.call('ZADD', used, (newest or 0) + 1, ref)
  end
  local function drop(ref)
    if redis.call('ZREM', used, ref) == 0 then return end
    redis.call('DECRBY', size, redis.call('HSTRLEN', bodies, ref) + ${OVERHEAD})
    redis.call('HDEL', bodies, ref)
  end`;

const SCRIPTS = {
  put: `redis.call('HSET', bodies, ARGV[1], ARGV[2]) touch(ARGV[1]) redis.call('INCRBY', size, #ARGV[2] + ${OVERHEAD})`,
  get: "local body = redis.call('HGET', bodies, ARGV[1]) if body then touch(ARGV[1]) end return body",
  drop: "for _, ref in ipairs(ARGV) do drop(ref) end",
  trim: `while tonumber(redis.call('GET', size) or 0) > tonumber(ARGV[1]) do
    drop(redis.call('ZRANGE', used, 0, 0)[1])
  end`,
};

const SHELVES = Object.keys(ROOM) as Shelf[];

/** Bounds how long one command keeps Redis from everyone else. */
const AT_ONCE = 1000;

const isOn = (shelf: Shelf, ref: string): boolean => ref.startsWith(`${UNSTORED}${shelf}:`);

/** A body that cannot be asked for is not one that is gone. */
function unreachable(error: unknown): never {
  throw new Unreachable(`Redis, which holds the text, cannot be used: ${messageOf(error)}`);
}

/** The memory that a cluster's processes share. */
export class RedisMemory implements Memory {
  constructor(
    private readonly redis: Redis,
    private readonly prefix: string,
    private readonly room = ROOM,
  ) {}

  async put(shelf: Shelf, conversation: number, content: Content): Promise<string> {
    const ref = `${UNSTORED}${shelf}:${conversation}:${randomUUID()}`;
    await this.#run("put", shelf, ref, typeof content === "string" ? content : Buffer.from(content));
    if (shelf !== "work") await this.trim(shelf);
    return ref;
  }

  async get(ref: string): Promise<Content | undefined> {
    const shelf = SHELVES.find((each) => isOn(each, ref));
    const body = shelf && (await this.#run("get", shelf, ref));
    return body instanceof Uint8Array ? body : undefined;
  }

  async present(refs: readonly string[]): Promise<Set<string>> {
    const found = new Set<string>();
    for (const [shelf, some] of batches(refs)) {
      const scores = await this.redis.zmscore(this.#key(shelf, "used"), some).catch(unreachable);
      for (const [index, ref] of some.entries()) if (scores[index] !== null) found.add(ref);
    }
    return found;
  }

  async drop(refs: readonly string[]): Promise<void> {
    for (const [shelf, some] of batches(refs)) await this.#run("drop", shelf, ...some);
  }

  async on(shelf: Shelf): Promise<Kept[]> {
    const refs = await this.redis.hkeys(this.#key(shelf, "bodies")).catch(unreachable);
    return refs.map((ref) => ({ ref, conversation: Number(ref.split(":")[1]) }));
  }

  async trim(shelf: Shelf): Promise<void> {
    await this.#run("trim", shelf, this.room[shelf]);
  }

  #key(shelf: Shelf, part: string): string {
    return `${this.prefix}:memory:${shelf}:${part}`;
  }

  #run(script: keyof typeof SCRIPTS, shelf: Shelf, ...values: (string | number | Buffer)[]): Promise<unknown> {
    const keys = ["bodies", "used", "size"].map((part) => this.#key(shelf, part));
    return this.redis.callBuffer("EVAL", `${PRELUDE} ${SCRIPTS[script]}`, 3, ...keys, ...values).catch(unreachable);
  }
}

function* batches(refs: readonly string[]): Iterable<[Shelf, string[]]> {
  for (const shelf of SHELVES) {
    const own = refs.filter((ref) => isOn(shelf, ref));
    while (own.length > 0) yield [shelf, own.splice(0, AT_ONCE)];
  }
}

/** The settings by which this server would write what it holds to a disk. Undefined if it does not tell. */
export async function persistenceOf(redis: Redis): Promise<string[] | undefined> {
  const read = async (name: string): Promise<string | undefined> =>
    ((await redis.config("GET", name).catch(() => [])) as string[])[1];
  const [save, appendonly] = [await read("save"), await read("appendonly")];
  if (save === undefined || appendonly === undefined) return undefined;
  return [...(save ? [`save "${save}"`] : []), ...(appendonly === "no" ? [] : ["appendonly yes"])];
}
