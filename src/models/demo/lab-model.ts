import { LAB_MODEL, type Model } from "../../run/model.ts";
import { DEMO } from "./ref.ts";

/** The demo model as every gateway has it. It loads with its first request. */
export const labModel: Model = {
  ref: { ...DEMO, name: LAB_MODEL },
  complete: async (request, call) => (await import("./model.ts")).demoModel.complete(request, call),
};
