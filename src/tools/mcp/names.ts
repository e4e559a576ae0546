const MAX_LENGTH = 64;
const STEM_LENGTH = 55;

function part(name: string): string {
  const clean = name.toLowerCase().replace(/[^a-z0-9-]+/g, "_");
  return clean.replace(/^_|_$/g, "") || "unnamed";
}

const keepsItsLetters = (name: string): boolean => part(name) === name.toLowerCase();

function fnv1a(text: string): string {
  const hash = Buffer.from(text).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

/** Of names that differ only in case, the one in lower case keeps the plain form. */
function hasTwin(name: string, all: readonly string[]): boolean {
  const lower = name.toLowerCase();
  return name !== lower && all.some((other) => other !== name && other.toLowerCase() === lower);
}

/**
 * The name that the model sees. `a` with `b_c` gives way to a configured server `a_b` whether that is up or not, so a
 * name that someone approved never comes to mean another server's tool.
 */
export function toolName(server: string, tool: string, servers: readonly string[], tools: readonly string[]): string {
  const plain = `mcp_${part(server)}_${part(tool)}`;
  const claimed = servers.some(
    (other) => other.length > server.length && keepsItsLetters(other) && plain.startsWith(`mcp_${part(other)}_`),
  );
  const ambiguous = claimed || hasTwin(server, servers) || hasTwin(tool, tools);
  if (!ambiguous && keepsItsLetters(server) && keepsItsLetters(tool) && plain.length <= MAX_LENGTH) return plain;
  return `${plain.slice(0, STEM_LENGTH).replace(/_+$/, "")}_${fnv1a(`${server}\0${tool}`)}`;
}
