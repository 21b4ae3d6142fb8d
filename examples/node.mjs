// Sends JSON Lines of documents over HTTP, and prints a result a line. Needs Node.js 18.
//   FACETRY_URL=http://localhost:8000 FACETRY_TOKEN=… node node.mjs < documents.jsonl
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const { FACETRY_URL, FACETRY_TOKEN, FACETRY_COLLECTION = "default" } = process.env;
const base = `${FACETRY_URL}/api/collections/${encodeURIComponent(FACETRY_COLLECTION)}`;
const headers = { Authorization: `Bearer ${FACETRY_TOKEN}`, "Content-Type": "application/json" };

async function call(path, body) {
  for (let attempt = 1; ; attempt++) {
    try {
      const signal = AbortSignal.timeout(60_000);
      const answer = await fetch(base + path, { method: body ? "POST" : "GET", headers, body, signal });
      if (answer.ok) return await answer.json();
      const passing = [429, 502, 503, 504].includes(answer.status);
      throw Object.assign(new Error(await answer.text()), { final: !passing });
    } catch (error) {
      if (error.final || attempt === 8) throw error;
      await sleep(100 * 2 ** attempt);
    }
  }
}

async function submit(lines) {
  // Every attempt counts from this reading, so a retry cannot replace a newer copy.
  const { now } = await call("/clock");
  const { results } = await call(`/documents?counts_from=${now}`, `[${lines.join(",")}]`);
  for (const result of results) console.log(JSON.stringify(result));
}

const batch = [];
for await (const line of createInterface({ input: process.stdin })) {
  if (line.trim() && batch.push(line.trim()) === 500) await submit(batch.splice(0));
}
if (batch.length) await submit(batch);
