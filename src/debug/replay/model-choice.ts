import type { ForkRequest } from "../../client/types.ts";
import type { RunStarted } from "../../run/events.ts";
import type { ModelRef, Models } from "../../run/model.ts";
import { messageOf } from "../../text/errors.ts";
import { Refusal } from "../refusal.ts";

type Choice = Pick<RunStarted, "model" | "fallbacks"> & { via?: string };

function configured(models: Models): ModelRef[] {
  return models.names.flatMap((name) => models.usable(name) ?? []);
}

/** By its name; else by its id; else as an id at the provider of `like`, or of the one that is named. */
function another(models: Models, model: string, provider: string | undefined, like: ModelRef): Choice {
  const all = configured(models).filter((each) => !provider || each.provider === provider.toLowerCase());
  const listed =
    all.find(({ name }) => name === model) ?? all.find(({ id, provider }) => [id, `${provider}/${id}`].includes(model));
  if (listed) return { model: listed };
  const [prefix, ...rest] = model.split("/");
  const host = all.find((each) => each.provider === prefix && rest.length === 1);
  if (host) return { model: models.named(rest.join(), host.name), via: host.name };
  const via = model.includes("/") ? undefined : (all.find(({ name }) => name === like.name) ?? all[0])?.name;
  return { model: models.named(provider && !via ? `${provider}/${model}` : model, via), via };
}

function sameAsBefore(models: Models, { model, fallbacks, replay, origin }: Omit<RunStarted, "body">): Choice {
  if (!origin || replay?.via) return { model: models.named(model.name, replay?.via), fallbacks, via: replay?.via };
  // A name from elsewhere may mean another model here, and a file must not choose where its text is sent.
  const here = configured(models).find(({ provider, id }) => provider === model.provider && id === model.id);
  if (!here) throw new Error(`The run's model, ${model.provider}/${model.id}, is not configured here.`);
  return { model: here };
}

export function modelOfFork(
  models: Models,
  source: Omit<RunStarted, "body">,
  { mode, model, provider }: NonNullable<ForkRequest["modelOverride"]>,
): Choice {
  if (mode === "captured" && (model || provider))
    throw new Refusal("invalid", "A captured replay asks no model, so it cannot be given one.");
  if (provider && !model) throw new Refusal("invalid", "A provider needs a model beside it.");
  if (mode === "captured") return { model: source.model, fallbacks: source.fallbacks, via: source.replay?.via };
  try {
    return model ? another(models, model, provider, source.model) : sameAsBefore(models, source);
  } catch (error) {
    throw new Refusal("invalid", `${messageOf(error)}${model ? "" : " Replay it with --captured, or with --model."}`);
  }
}
