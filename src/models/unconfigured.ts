import type { Model } from "../run/model.ts";

/** Stands in under `--allow-empty`, so that people are told why they get no answer. */
export const unconfiguredModel: Model = {
  ref: { name: "", provider: "", id: "" },
  complete: async () => ({
    ok: false,
    failure: { kind: "unconfigured" },
    error: "no default model configured; gateway started in limited mode",
    response: "",
  }),
};
