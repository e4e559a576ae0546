import type { Agent } from "node:http";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { codeOf } from "../text/errors.ts";

const OPTIONS = { keepAlive: true };

function agentFor(proxy: string, target: string): Agent & Pick<SocksProxyAgent, "connect"> {
  // The proxy resolves the name, as in PicoClaw: a network that blocks a service often blocks its DNS too.
  if (/^socks/i.test(proxy)) return new SocksProxyAgent(proxy.replace(/^socks5:/i, "socks5h:"), OPTIONS);
  return /^https:/i.test(target) ? new HttpsProxyAgent(proxy, OPTIONS) : new HttpProxyAgent(proxy, OPTIONS);
}

/**
 * `setting` names the proxy in the error for a bad login. A failure to get through the proxy has a message and a code
 * that begin with `proxy`, since some clients keep only the code.
 */
export function proxyAgent(proxy: string, target: string, setting: string): Agent {
  try {
    decodeURIComponent(proxy);
  } catch {
    throw new Error(`Write each % in ${setting} as %25.`);
  }
  const agent = agentFor(proxy, target);
  const connect = agent.connect.bind(agent);
  agent.connect = async (request, options) => {
    const failure = (cause: string): Error => Object.assign(new Error(`proxy: ${cause}`), { code: `proxy: ${cause}` });
    let status = 200;
    // A refused tunnel would otherwise be handed on as though the target had answered.
    request.once("proxyConnect", ({ statusCode }: { statusCode: number }) => {
      status = statusCode;
    });
    const socket = await connect(request, options).catch((error: unknown) => {
      throw failure(codeOf(error) ?? "no connection");
    });
    if (status !== 200) throw failure(`status ${status}`);
    return socket;
  };
  return agent;
}
