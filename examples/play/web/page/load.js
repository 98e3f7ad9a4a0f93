// This script downloads the client, starts it, and covers it while it loads or once it has failed. The client reads the query itself,
// and reports with the events play-started and play-failed.
"use strict";

const site = document.body.dataset;
const element = (id) => document.getElementById(id);
let failed = false;

// showProgress takes a share from 0 to 1, or none for a step whose length is unknown.
function showProgress(text, share) {
  if (failed) {
    return;
  }
  element("status").textContent = text;
  if (share === undefined) {
    element("progress").removeAttribute("value");
  } else {
    element("progress").value = share;
  }
}

// fail shows the first failure, which is the cause of any others. The detail may quote the link, so it is only ever set as text.
function fail(sentence, detail = "") {
  if (failed) {
    return;
  }
  failed = true;
  element("status").textContent = sentence;
  element("detail").textContent = detail;
  element("progress").hidden = true;
  element("remedies").hidden = false;
  element("cover").hidden = false;
  document.querySelector("canvas")?.remove();
}

// missingFeature names something that the client needs and this browser lacks, if there is any.
function missingFeature() {
  if (typeof WebAssembly !== "object") {
    return "WebAssembly";
  }
  if (typeof DecompressionStream !== "function") {
    return "DecompressionStream";
  }
  const graphics = document.createElement("canvas").getContext("webgl2");
  if (!graphics) {
    return "WebGL 2";
  }
  graphics.getExtension("WEBGL_lose_context")?.loseContext();
  return "";
}

function countBytes() {
  const size = Number(site.size);
  const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
  let received = 0;
  return new TransformStream({
    transform(chunk, next) {
      received += chunk.byteLength;
      showProgress(`Downloading: ${megabytes(received)} of ${megabytes(size)} MB`, received / size);
      next.enqueue(chunk);
    },
    flush() {
      showProgress("Compiling.");
    },
  });
}

// download compiles the program while it arrives.
async function download() {
  const response = await fetch(site.program);
  if (!response.ok) {
    throw new Error(`The server answered ${response.status} for ${site.program}.`);
  }
  const unpacked = response.body.pipeThrough(countBytes()).pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compileStreaming(new Response(unpacked, { headers: { "Content-Type": "application/wasm" } }));
}

function lobbyAddress() {
  if (site.lobby === "self") {
    return location.origin.replace(/^http/, "ws");
  }
  return site.lobby;
}

async function run(program) {
  const go = new Go();
  go.env = { ISOTICK_LOBBY: lobbyAddress() };
  go.exit = (code) => fail("The game has stopped.", `It ended with status ${code}. The browser's console has the details.`);
  showProgress("Starting.");
  await go.run(await WebAssembly.instantiate(program, go.importObject));
}

async function main() {
  const missing = missingFeature();
  if (missing) {
    fail(`The game needs ${missing}, which this browser lacks or has turned off.`);
    return;
  }
  let program;
  try {
    program = await download();
  } catch (error) {
    fail("The game could not be downloaded. Check your connection.", error.message);
    return;
  }
  try {
    await run(program);
  } catch (error) {
    fail("The game could not be started.", error.message);
  }
}

// Ebitengine takes every key. The browser keeps those that reload, go to the address bar and open the console.
function spareShortcuts(event) {
  const withCommand = event.ctrlKey || event.metaKey;
  if (event.key === "F12" || (withCommand && ["r", "l"].includes(event.key.toLowerCase()))) {
    event.stopPropagation();
  }
}

addEventListener("keydown", spareShortcuts, { capture: true });
addEventListener("play-started", () => {
  element("cover").hidden = !failed;
  document.querySelector("canvas")?.focus();
});
addEventListener("play-failed", (event) => fail("The game cannot go on.", event.detail));
element("retry").addEventListener("click", () => location.reload());
element("menu").addEventListener("click", () => location.assign(location.origin + location.pathname));
main();
