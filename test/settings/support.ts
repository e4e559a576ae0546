import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { LocalModel } from "../support/model.ts";

export const NEW_KEY = "dummy-key-from-the-form";

export const securityPath = (site) => join(site.home, ".security.yml");

/** The text of the config and of .security.yml. */
export const filesOf = (site) =>
  [site.configPath, securityPath(site)].map((path) => (existsSync(path) ? readFileSync(path, "utf8") : undefined));

/** A model server at another origin than the site's. */
export async function otherModel() {
  const model = await LocalModel.start();
  onTestFinished(model.close);
  return model;
}

/** The model id and the authorization of each request that a server has had. */
export const callsTo = ({ requests }) => requests.map(({ body, headers }) => [body.model, headers.authorization]);

/** Resolves with the status and the message that a request is refused with. */
export const refusal = (request) =>
  request.then(
    () => "accepted",
    ({ status, message }) => `${status} ${message}`,
  );
