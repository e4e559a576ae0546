import { freePort } from "../support/http.ts";
import { LocalPostgres, LocalRedis } from "../support/servers.mjs";

/** For the tests that leave the servers alone. Each has a database of its own there, and so its own keys in Redis. */
export default async function startServers() {
  const postgres = await LocalPostgres.start(await freePort(), ["fsync=off", "max_connections=400"]);
  const redis = await LocalRedis.start(await freePort()).catch(async (error) => {
    await postgres.close();
    throw error;
  });
  Object.assign(process.env, { TEST_POSTGRES: postgres.url, TEST_REDIS: redis.url });
  return () => Promise.all([postgres.close(), redis.close()]);
}
