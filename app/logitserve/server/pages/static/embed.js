// For a page that shows the calculator in a frame: keeps the frame as tall as its content.
(() => {
  const service = new URL(document.currentScript.src).origin;
  const frames = () =>
    [...document.querySelectorAll("iframe")].filter(
      ({ src }) => src.startsWith(`${service}/`) || src === service,
    );

  addEventListener("message", ({ origin, source, data }) => {
    const frame = frames().find(({ contentWindow }) => contentWindow === source);
    if (!frame || origin !== service || !Number.isFinite(data?.logitserveHeight)) return;
    frame.style.boxSizing = "content-box";
    frame.style.height = `${data.logitserveHeight}px`;
  });
  // A frame may have spoken before this script was there to listen.
  for (const frame of frames()) frame.contentWindow.postMessage("logitserveHeight", "*");
})();
