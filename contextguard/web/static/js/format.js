// Numbers, sizes and times in words.

const TIME_UNITS = Object.entries({ day: 86400, hour: 3600, minute: 60 });

export const number = (value) => value.toLocaleString("en");
export const count = (amount, noun, plural = `${noun}s`) => `${number(amount)} ${amount === 1 ? noun : plural}`;
export const some = (names, most = 3) =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${number(names.length - most)} more` : "");
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export function bytes(size) {
  const rounded = (value) => Number(value.toPrecision(3));
  if (size >= 1e6) return `${rounded(size / 1e6)} MB`;
  if (size >= 1e3) return `${rounded(size / 1e3)} KB`;
  return `${Math.round(size)} B`;
}

export function age(timestamp) {
  const seconds = (Date.now() - Date.parse(timestamp)) / 1000;
  for (const [unit, length] of TIME_UNITS) {
    if (seconds >= length) return `${count(Math.floor(seconds / length), unit)} ago`;
  }
  return "just now";
}

export function localTime(timestamp) {
  const style = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const time = new Date(timestamp);
  const year = time.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return time.toLocaleString("en", { ...style, year });
}
