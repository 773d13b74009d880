// Stands between a client and punctual, records the requests, and brings about the faults that a test queues.

import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from "node:http";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { listen } from "./loopback.js";

/** Handles one request. `forward` has punctual carry it out, and gives punctual's answer. */
export type Fault = (response: ServerResponse, forward: () => Promise<IncomingMessage>) => unknown;

export interface FaultyProxy {
  url: string;
  /** Each request takes the first of these. With none left, it passes. */
  faults: Fault[];
  requests: { method: string; url: string; headers: IncomingHttpHeaders; time: number }[];
  /** Breaks every answer that is under way. */
  disconnect(): void;
}

export async function startProxy(t: TestContext, target: string, ...faults: Fault[]): Promise<FaultyProxy> {
  const requests: FaultyProxy["requests"] = [];
  const open = new Set<ServerResponse>();
  const url = await listen(t, async (incoming, response) => {
    const { method = "", url = "", headers } = incoming;
    requests.push({ method, url, headers, time: performance.now() });
    open.add(response.on("close", () => open.delete(response)));
    const fault = faults.shift() ?? pass;
    const body = await buffer(incoming);
    const forward = async () =>
      (await once(request(target + url, { method, headers, agent: false }).end(body), "response"))[0];
    await fault(response, forward);
  });
  const disconnect = () => {
    for (const response of open) response.destroy();
  };
  return { url, faults, requests, disconnect };
}

export const pass: Fault = async (response, forward) => {
  const answer = await forward();
  response.writeHead(answer.statusCode ?? 502, answer.headers);
  // Either side may hang up, which is no failure of the proxy.
  pipeline(answer, response, () => {});
};

export const loseAnswer: Fault = async (response, forward) => {
  await buffer(await forward());
  response.destroy();
};

export const cutBody: Fault = async (response, forward) => {
  const answer = await forward();
  const body = await buffer(answer);
  response.writeHead(answer.statusCode ?? 502, answer.headers).write(body.subarray(0, 10), () => response.destroy());
};

export const neverAnswer: Fault = () => {};

/** Answers as punctual does when it refuses, and passes nothing on. */
export function refuse(status: number, code: string, headers: Record<string, string> = {}): Fault {
  return (response) =>
    response
      .writeHead(status, { "content-type": "application/problem+json", ...headers })
      .end(JSON.stringify({ status, title: "Refused", code, detail: `refused with ${code}` }));
}
