// The engine under Pyodide, from the files that `web/runtime.py` packs. It says when it is ready, then answers
// requests. A message of null means that it is loading more of itself.

const RUNTIME = new URL("runtime/", import.meta.url).href;
const TICK = { signal: 2, milliseconds: 50 };
const plainFetch = fetch;

/** @param {string} name of a file that is compressed with gzip @param {string} type */
async function unpacked(name, type) {
  const { body } = await plainFetch(RUNTIME + name);
  return new Response(body?.pipeThrough(new DecompressionStream("gzip")), { headers: { "Content-Type": type } });
}

/** @param {any} pyodide @param {Uint8Array} archive */
function install({ FS, pyimport }, archive) {
  const home = pyimport("site").getsitepackages()[0];
  let place = archive.indexOf("\n".charCodeAt(0)) + 1;
  for (const [name, size, date] of JSON.parse(new TextDecoder().decode(archive.subarray(0, place)))) {
    const path = `${home}/${name}`;
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, archive.subarray(place, place + size), { canOwn: true });
    FS.utime(path, 1000 * date, 1000 * date);
    place += size;
  }
}

/**
 * Compiling takes most of a first start, so its results are kept in the browser's storage, where that is allowed.
 * @param {any} pyodide
 */
async function keepingBytecode({ FS, pyimport }) {
  const folder = "/symbayes-bytecode";
  /** @param {boolean} isLoading */
  const sync = (isLoading) => new Promise((done) => FS.syncfs(isLoading, done));
  FS.mkdir(folder);
  FS.mount(FS.filesystems.IDBFS, {}, folder);
  await sync(true);
  const sys = Object.assign(pyimport("sys"), { pycache_prefix: folder, dont_write_bytecode: false });
  let [modules, saving] = [0, Promise.resolve()];
  return () => {
    if (modules !== sys.modules.length) saving = saving.then(() => sync(false));
    modules = sys.modules.length;
  };
}

async function start() {
  const [wasm, packages, { loadPyodide }, { default: createPyodideModule }] = await Promise.all([
    unpacked("pyodide.asm.wasm.bin", "application/wasm").then((response) => response.blob()),
    unpacked("packages.bin", "application/octet-stream").then((response) => response.arrayBuffer()),
    import(`${RUNTIME}pyodide.js`),
    import(`${RUNTIME}pyodide.asm.js`),
  ]);
  // Pyodide has no option that hands it its binary, so it is given in answer to the fetch.
  globalThis.fetch = async (url, options) =>
    `${url}`.endsWith(".wasm") ? new Response(wasm) : plainFetch(url, options);
  const pyodide = await loadPyodide({ indexURL: RUNTIME, createPyodideModule });
  install(pyodide, new Uint8Array(packages));
  const saveBytecode = await keepingBytecode(pyodide);
  const respond = pyodide.pyimport("symbayes.web.browser").start(TICK.signal, () => postMessage(null));

  // Python keeps reading this for a signal. A getter needs no second thread, and so no special headers from the host.
  let next = 0;
  pyodide.setInterruptBuffer({
    get 0() {
      const now = performance.now();
      if (now < next) return 0;
      next = now + TICK.milliseconds;
      return TICK.signal;
    },
    set 0(_) {},
  });
  globalThis.onmessage = ({ data }) => {
    postMessage(respond(data));
    saveBytecode();
  };
  postMessage("ready");
}

start().catch(reportError);
