import { once } from "node:events";
import { request as forward } from "node:http";
import { connect, createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { serve } from "./http.ts";

export const PROXY_USER = "someone";
export const PROXY_PASSWORD = "dummy/proxy@password";

/** Both proxies lead to `port` on loopback, whatever they are asked for, and list what that was in `asked`. */
export async function httpProxy(port) {
  const asked = [];
  const login = `Basic ${btoa(`${PROXY_USER}:${PROXY_PASSWORD}`)}`;
  const proxy = await serve(
    ({ url, method, headers }, body, response) => {
      if (headers["proxy-authorization"] !== login) return response.writeHead(407).end();
      const { host, pathname: path } = new URL(url);
      asked.push(host);
      forward({ host: "127.0.0.1", port, path, method, headers, agent: false })
        .on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)))
        .on("error", () => response.destroy())
        .end(body);
    },
    { read: buffer },
  );
  // The local Telegram speaks no TLS, so there is nowhere to tunnel to.
  proxy.server.on("connect", ({ url }, socket) => {
    asked.push(url);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  return { asked, port: proxy.port, close: proxy.close };
}

export async function socksProxy(port) {
  const asked = [];
  const server = createServer((socket) => {
    const answer = (bytes, next) => socket.once("data", next).write(Buffer.from(bytes));
    socket.on("error", () => {});
    socket.once("data", () =>
      answer([5, 2], (login) => {
        if (!login.includes(PROXY_USER) || !login.includes(PROXY_PASSWORD)) return socket.end(Buffer.from([1, 1]));
        answer([1, 0], (target) => {
          asked.push(`${target.subarray(5, -2)}:${target.readUInt16BE(target.length - 2)}`);
          socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
          socket.pipe(connect(port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
        });
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { asked, port: server.address().port, close: () => server.close() };
}
