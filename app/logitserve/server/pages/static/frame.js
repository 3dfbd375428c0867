// Inside another site's frame, the page is compact and tells embed.js how tall it is.
export const isFramed = window.parent !== window;

export function fitFrame() {
  if (!isFramed) return;
  const root = document.documentElement;
  root.classList.add("framed");
  const report = () =>
    parent.postMessage({ logitserveHeight: Math.ceil(root.getBoundingClientRect().height) }, "*");
  new ResizeObserver(report).observe(root);
  addEventListener("message", ({ data }) => data === "logitserveHeight" && report());
}
