// Numbers and times in words.

const UNITS = Object.entries({ d: 86400, h: 3600, m: 60, s: 1 });

export function plural(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 10) return `${Number((milliseconds / 1000).toFixed(1))}s`;
  const at = UNITS.findIndex(([, size]) => seconds >= size);
  const [[unit, size], [subunit, smaller] = []] = UNITS.slice(at);
  const rest = Math.floor((seconds % size) / smaller);
  return `${Math.floor(seconds / size)}${unit}${rest ? ` ${rest}${subunit}` : ""}`;
}

export function clock(time) {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? {} : { dateStyle: "medium" };
  return date.toLocaleString([], { ...day, timeStyle: "medium", hourCycle: "h23" });
}

export function bytes(count) {
  return count < 1000 ? `${count} B` : `${Math.round(count / 1000).toLocaleString()} kB`;
}

export function tokens({ input_tokens, output_tokens, cost }) {
  const parts = [
    input_tokens !== null && `${input_tokens.toLocaleString()} tokens in`,
    output_tokens !== null && `${output_tokens.toLocaleString()} out`,
    cost !== null && `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`,
  ];
  return parts.filter(Boolean).join(", ");
}
