import { ROLES } from "../../models/roles.ts";
import type { Models, Role } from "../../run/model.ts";
import type { Tool } from "../../run/tool.ts";
import { insideRootBut } from "../../tools/access.ts";
import type { NoteRules } from "../../tools/memory/notes.ts";
import type { PrivateFiles } from "../../tools/private-files.ts";
import { generateImageTool, memorySearchTool, ocrTool } from "../../tools/roles/tools.ts";
import type { Need, Toolbox, ToolSupply } from "../../tools/toolbox.ts";
import { webOptionsOf } from "../../tools/web/options.ts";
import type { Setup } from "../setup.ts";
import { USER_AGENT } from "../version.ts";

interface Parts {
  models: Models;
  own: PrivateFiles;
}

/** What these tools read goes to another company, so nothing that the operator has opened outside a folder counts. */
export const rulesOf = ({ masker }: Setup, own: PrivateFiles): NoteRules => ({
  access: insideRootBut(own),
  desks: own.desks,
  mask: (text) => masker.prose(text),
});

function toolboxFor({ trust, desk, workspace }: Need, setup: Setup, { models, own }: Parts): Toolbox {
  const { reader, painter, embedder, faults } = models;
  const { tools, agents } = setup.config;
  const rules = rulesOf(setup, own);
  const { access } = rules;
  // A chat's record does not list what nobody has asked for.
  const lacking = (role: Role): string | undefined =>
    faults[role]?.replace(/\.$/, "") ?? (desk ? `${ROLES[role].key} is not set` : undefined);

  function memorySearch(): Tool | string | undefined {
    const { enabled, model_name } = tools.memory_search;
    if (!(enabled ?? (desk || model_name))) return desk ? "tools.memory_search.enabled is false" : undefined;
    if (trust === "guest") return "guests may not search the agent's memory";
    const model = embedder ?? faults.embedding ?? "No embedding model is set.";
    return memorySearchTool({ ...rules, home: setup.home, workspace, embedder: model });
  }

  const web = webOptionsOf(setup.config, USER_AGENT);
  const sends = !desk && tools.send_file.enabled;
  const all = Object.entries({
    ocr: reader ? ocrTool({ reader, access, maxBytes: agents.defaults.max_media_size }) : lacking("ocr"),
    generate_image: painter ? generateImageTool({ painter, access, web, sends }) : lacking("drawing"),
    memory_search: memorySearch(),
  });
  return {
    tools: all.flatMap(([, tool]) => (typeof tool === "object" ? tool : [])),
    withheld: all.flatMap(([name, reason]) => (typeof reason === "string" ? { name, reason } : [])),
  };
}

/** The tools that the models for OCR, drawing and embedding are behind. */
export function roleSupply(setup: Setup, parts: Parts): ToolSupply {
  const made = new Map<string, Toolbox>();
  return async (need) => {
    const key = [need.trust, need.desk, need.workspace].join();
    const toolbox = made.get(key) ?? toolboxFor(need, setup, parts);
    made.set(key, toolbox);
    return toolbox;
  };
}
