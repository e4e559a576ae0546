import type { Agent } from "node:http";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { codeOf } from "../../text/errors.ts";

const OPTIONS = { keepAlive: true };

function agentFor(proxy: string, target: string): Agent & Pick<SocksProxyAgent, "connect"> {
  // The proxy resolves the name, as in PicoClaw: a network that blocks Telegram often blocks its DNS too.
  if (/^socks/i.test(proxy)) return new SocksProxyAgent(proxy.replace(/^socks5:/i, "socks5h:"), OPTIONS);
  return /^https:/i.test(target) ? new HttpsProxyAgent(proxy, OPTIONS) : new HttpProxyAgent(proxy, OPTIONS);
}

/** A failure to get through the proxy has a code that begins with `proxy`. It is all of an error that grammY keeps. */
export function proxyAgent(proxy: string, target: string, channel: string): Agent {
  try {
    decodeURIComponent(proxy);
  } catch {
    throw new Error(`Write each % in channel_list.${channel}.settings.proxy as %25.`);
  }
  const agent = agentFor(proxy, target);
  const connect = agent.connect.bind(agent);
  agent.connect = async (request, options) => {
    const failure = (cause: string): Error => Object.assign(new Error(cause), { code: `proxy: ${cause}` });
    let status = 200;
    // A refused tunnel would otherwise be handed on as though Telegram had answered.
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
