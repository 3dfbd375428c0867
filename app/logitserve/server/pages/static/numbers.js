// Reading numbers as people type them, and rounding them.

// Each way of writing has its digit groups' separators, and its decimal mark.
const WRITINGS = [
  { form: /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i, groups: /$/, mark: "." },
  { form: /^[+-]?(\d+,\d*|,\d+)$/, groups: /$/, mark: "," },
  { form: /^[+-]?[1-9]\d{0,2}([, '’]\d{3})+(\.\d*)?$/, groups: /[, '’]/g, mark: "." },
  { form: /^[+-]?[1-9]\d{0,2}([. '’]\d{3})+(,\d*)?$/, groups: /[. '’]/g, mark: "," },
];

/** Every number that the text can mean: none for "4o", one for "7,5", two for "1,200". */
export function readings(text) {
  const plain = text.normalize("NFKC").replace("−", "-").trim();
  // NFKC also turns a power into a digit, and 10² is not 102.
  if (/\p{No}/u.test(text)) return [];
  const numbers = WRITINGS.filter(({ form }) => form.test(plain)).map(({ groups, mark }) =>
    Number(plain.replace(groups, "").replace(mark, ".")),
  );
  return [...new Set(numbers)].filter(Number.isFinite);
}

export const toStep = (value, size, round = Math.round) =>
  Number((round(Number((value / size).toPrecision(14))) * size).toPrecision(14));

export const clamp = (value, [low, high]) => Math.min(high, Math.max(low, value));

export const isWithin = (value, range) => clamp(value, range) === value;
