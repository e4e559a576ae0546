import { mkdir, writeFile } from "node:fs/promises";
import { waitForUpdate } from "@pydantic/genai-prices";

/** The library also lists a model whose price it does not know with no figures, so only the name can say that it is free. */
function ratesOf(id, prices) {
  if (Object.keys(prices).length === 0 && id.endsWith("free")) return { input: 0, output: 0 };
  if (prices.input_mtok === undefined) return undefined;
  return {
    input: prices.input_mtok,
    output: prices.output_mtok ?? 0,
    cachedInput: prices.cache_read_mtok,
    cacheWrite: prices.cache_write_mtok,
    perRequest: prices.requests_kcount && prices.requests_kcount / 1000,
  };
}

function listingOf({ id, match, prices }) {
  const periods = Array.isArray(prices) ? prices : [{ prices }];
  return { match, periods: periods.map((period) => ({ when: period.constraint, rates: ratesOf(id, period.prices) })) };
}

/**
 * Importing the price library takes some 20 MB, so the gateway gets its figures as a small file for each vendor, which
 * src/models/prices/list.ts reads.
 */
export async function writePrices(folder) {
  // With no update set up, this gives the data that the package ships.
  const vendors = await waitForUpdate();
  const write = (name, value) => writeFile(`${folder}/${name}.json`, JSON.stringify(value));
  await mkdir(folder, { recursive: true });
  await write("index", Object.fromEntries(vendors.map(({ id, api_pattern }) => [id, api_pattern])));
  for (const { id, fallback_model_providers: resold = [] } of vendors) {
    const models = [id, ...resold].flatMap((maker) => vendors.find((each) => each.id === maker)?.models ?? []);
    await write(id, models.map(listingOf));
  }
}
