// Draws docs/images/absence.svg: a wallet's cost after time away, calculated from the formats' sizes
// and from the rates in docs/performance.md. Run it with `node scripts/absence-chart.mjs`.

import { writeFileSync } from "node:fs";

const ROWS_A_DAY = 30_000;
const BYTES_A_SECOND = 10e6 / 8;
/** A digest starts, on average, 500 blocks of 25 seconds before the wallet's last one. */
const ROUNDING_ROWS = (ROWS_A_DAY * 500 * 25) / 86_400;
const PAGE_ROWS = 2 ** 19;
const TRIAL_SECONDS_A_ROW = 47e-6;
/** The detector's and the wallet's together. */
const PAGE_SECONDS = { fixed: 0.16, aRow: 1.7e-6 };

const withTransfer = (bytes, seconds) => ({ bytes, seconds: seconds + bytes / BYTES_A_SECOND });
const scanning = (rows) => withTransfer(148 * rows, TRIAL_SECONDS_A_ROW * rows);

function oblivious(rows) {
  if (rows <= 1600) return withTransfer(725 * rows, TRIAL_SECONDS_A_ROW * rows);
  let [bytes, seconds] = [0, 0];
  for (let left = rows + ROUNDING_ROWS; left > 0; left -= PAGE_ROWS) {
    const page = Math.min(left, PAGE_ROWS);
    const codeLength = Math.ceil(0.5 + Math.sqrt(0.25 + 6 * Math.ceil(page / 4096)));
    // The detection key, the digest, the query with its keys, and the answer.
    bytes += 475_174 + 18 * page + 46_080 * (codeLength + 5) + 282_630;
    seconds += PAGE_SECONDS.fixed + PAGE_SECONDS.aRow * page;
  }
  // At most two lists of 1,001 marks.
  return withTransfer(bytes + 104_000, seconds);
}

const absences = Object.entries({ "An hour": 1 / 24, "A day": 1, "A month": 30, "A year": 365 });
const series = [
  { name: "zcash-omr", colour: "#0072b2", cost: oblivious },
  { name: "Compact-block scanning", colour: "#e69f00", cost: scanning },
];
const round = (value) => Number(value.toPrecision(2)).toLocaleString("en");
const panels = [
  {
    title: "Bytes, both ways",
    x: 80,
    floor: 1e4,
    of: (cost) => cost.bytes,
    show: (bytes) => `${round(bytes / 1e6)} MB`,
  },
  {
    title: "Time at 10 Mbit/s, computing included",
    x: 440,
    floor: 0.01,
    of: (cost) => cost.seconds,
    show: (seconds) => `${round(seconds)} s`,
  },
];

const text = (x, y, words, extra = "") => `<text x="${x}" y="${y}"${extra}>${words}</text>`;
const box = (x, y, width, colour) =>
  `<rect x="${x}" y="${y}" width="${width}" height="16" fill="${colour}"/>`;
const parts = absences.map(([name], row) => text(10, 62 + 52 * row, name));
for (const { title, x, floor, of, show } of panels) {
  parts.push(text(x, 24, title, ' font-weight="bold"'));
  absences.forEach(([, days], row) => {
    series.forEach(({ colour, cost }, bar) => {
      const [value, y] = [of(cost(days * ROWS_A_DAY)), 40 + 52 * row + 18 * bar];
      const width = Math.round(50 * Math.log10(value / floor));
      parts.push(box(x, y, width, colour), text(x + width + 6, y + 13, show(value)));
    });
  });
}
series.forEach(({ name, colour }, i) =>
  parts.push(box(80 + 110 * i, 252, 16, colour), text(102 + 110 * i, 265, name)),
);
parts.push(text(440, 265, `${round(ROWS_A_DAY)} rows a day. Log scales.`));

const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 282" font-family="sans-serif" font-size="13">
<rect width="780" height="282" fill="#fff"/>
${parts.join("\n")}
</svg>
`;
writeFileSync(new URL("../docs/images/absence.svg", import.meta.url), svg);

for (const measure of ["bytes", "seconds"]) {
  let rows = 1601;
  while (oblivious(rows)[measure] > scanning(rows)[measure]) rows++;
  console.log(
    `scanning wins on ${measure} below ${rows} rows, or ${round((24 * rows) / ROWS_A_DAY)} hours`,
  );
}
