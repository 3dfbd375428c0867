// A site's colour, made as much darker or lighter as it takes to be read on the page.
const SCHEMES = {
  light: { page: [243, 245, 248], towards: 0 },
  dark: { page: [27, 34, 43], towards: 255 },
};

/** WCAG's relative luminance. */
function luminance(colour) {
  const [red, green, blue] = colour
    .map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function contrast(one, other) {
  const ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

function readable(hex, { page, towards }) {
  const digits = hex.length === 4 ? hex.replace(/\w/g, "$&$&") : hex;
  let colour = digits.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  while (contrast(colour, page) < 4.6) colour = colour.map((part) => part + (towards - part) / 20);
  return `rgb(${colour.map(Math.round)})`;
}

export function drawAccent(hex) {
  for (const [name, scheme] of Object.entries(SCHEMES)) {
    document.documentElement.style.setProperty(
      `--${name}-accent`,
      hex ? readable(hex, scheme) : "",
    );
  }
}
