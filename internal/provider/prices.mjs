// Makes prices.tsv from the npm package @pydantic/genai-prices:
//
//	node prices.mjs FOLDER_OF_THAT_PACKAGE ITS_DATE > prices.tsv
import { readFileSync } from "node:fs";
import { resolve } from "node:path";

const [folder, date] = process.argv.slice(2);
const { findProvider } = await import(resolve(folder, "dist/index.js"));
const { name, version } = JSON.parse(readFileSync(resolve(folder, "package.json"), "utf8"));

const families = { anthropic: /^claude-(3-[57]|fable|haiku|opus|sonnet)/, openai: /^(gpt-(4o|4\.1|[5-9])|o[3-9]|codex)/, google: /^gemini-(2\.5|[3-9])/ };
const notForCode = /audio|realtime|tts|image|transcribe|search|live|computer|:|\.ft-|2\.5-flash-preview/;
const columns = ["input", "output", "cache_read", "cache_write", "cache_write_1h"].map((c) => `${c}_mtok`);

/** @param {{id: string, match: {or?: {equals?: string}[]}}} model */
function names(model) {
  const all = [model.id, ...(model.match.or ?? []).map((m) => m.equals ?? model.id)].filter((n) => !notForCode.test(n));
  const plain = all.map((n) => n.replaceAll(".", "-").replace(/-(latest|preview)$/, ""));
  const withoutDates = plain.filter((n, i) => i === 0 || !/-\d{4}-?\d\d-?\d\d$|^gemini-\D/.test(n));
  return [...new Set(withoutDates)].join(",");
}

console.log(`# Dollars for a million tokens, from ${name} ${version} (${date}), by Pydantic, under the MIT licence. Made by prices.mjs.`);
console.log("# models\tfrom\tprompt above\tinput\toutput\tcache read\tcache write\tcache write for an hour");
for (const [providerId, family] of Object.entries(families)) {
  for (const model of findProvider({ providerId }).models.filter((m) => family.test(m.id) && !notForCode.test(m.id))) {
    const periods = Array.isArray(model.prices) ? model.prices : [{ prices: model.prices }];
    const current = periods.findLastIndex((p) => (p.constraint?.start_date ?? "") <= date);
    periods.slice(current).forEach(({ constraint, prices }, i) => {
      for (const above of [0, ...(prices.input_mtok.tiers ?? []).map((t) => t.start)]) {
        const cells = columns.map((c) => prices[c]?.tiers?.findLast((t) => t.start <= above)?.price ?? prices[c]?.base ?? prices[c] ?? 0);
        console.log([names(model), i ? constraint.start_date : "-", above, ...cells].join("\t"));
      }
    });
  }
}
