import type { GatewaySettings, ModelRole, ModelSetting, RoleSetting } from "../../client/settings.ts";
import { PROVIDERS } from "../../models/providers.ts";
import type { Assembled } from "../assemble.ts";
import { resolveModel } from "../models-in-use.ts";
import type { Setup } from "../setup.ts";
import { entriesNamed, presentModel, whyFixed } from "./entries.ts";
import { keyFor, nameFor, overrideOf, PROXY_KEY, problemOf, ROLES } from "./roles.ts";
import { hasLogin, withoutLogin } from "./typed.ts";

function modelSetting(name: string, setup: Setup): ModelSetting[] {
  const present = presentModel(name, setup);
  if (!present) return [];
  const entries = entriesNamed(name, setup);
  const saved = entries.some(({ api_keys }) => api_keys.length > 0);
  const keyVariable = saved ? undefined : resolveModel(setup, name).endpoints[0]?.ref.credential;
  return [
    {
      ...{ name, ...present, endpoint: withoutLogin(present.endpoint) },
      ...{ hasKey: saved || Boolean(keyVariable), keyVariable },
      fixed: entries.length > 1 ? whyFixed(name, entries.length) : undefined,
    },
  ];
}

/** Without this, a new default that an agent does not follow would look like a save that did nothing. */
async function exceptions({ setup: { config }, roster }: Assembled): Promise<string | undefined> {
  const notes = config.agent_list.map(async ({ id, model }) => {
    const own = (await roster.named(id).workspace.instructions()).model || model.primary;
    const differs = own && own !== nameFor("chat", config);
    return differs ? [`The agent ${id} keeps ${own}, which its AGENT.md or agents.list names.`] : [];
  });
  return (await Promise.all(notes)).flat().join(" ") || undefined;
}

export async function describeSettings(assembled: Assembled): Promise<GatewaySettings> {
  const others = await exceptions(assembled);
  const { setup } = assembled;
  const { config, path, locked } = setup;
  const { proxy = "" } = config.tools.web;
  const names = [
    ...config.model_list.map(({ model_name }) => model_name),
    ...ROLES.map((role) => nameFor(role, config)),
  ];
  const setting = (role: ModelRole): RoleSetting => ({
    name: nameFor(role, config),
    overriddenBy: overrideOf(keyFor(role), setup),
    warning: problemOf(role, setup) ?? (role === "chat" ? others : undefined),
  });
  return {
    ...{ path, locked },
    providers: PROVIDERS.flatMap(({ name, unsupported }) => (unsupported ? [] : name)).sort(),
    models: [...new Set(names)].filter(Boolean).flatMap((name) => modelSetting(name, setup)),
    roles: Object.fromEntries(ROLES.map((role) => [role, setting(role)])) as GatewaySettings["roles"],
    proxy: {
      url: withoutLogin(proxy),
      hasLogin: Boolean(proxy) && hasLogin(proxy),
      overriddenBy: overrideOf(PROXY_KEY, setup),
    },
  };
}
