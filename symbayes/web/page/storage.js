// What outlives a reload. It stays in this browser, under the page's own path, since sites may share a host.

/** @import { Files } from "./protocol" */
import { announce } from "./dom.js";

const HOME = `symbayes:${new URL(".", location.href).pathname}`;
const NOT_KEPT = "This browser would not keep your work, so a reload will lose it.";

/** What this tab has kept for itself, or else any tab. @template T @param {string} key @param {T} usual @returns {T} */
export function recall(key, usual) {
  try {
    return JSON.parse(sessionStorage.getItem(HOME + key) ?? localStorage.getItem(HOME + key) ?? "null") ?? usual;
  } catch {
    return usual;
  }
}

/** @param {string} key @param {unknown} value @param {boolean} isOwn no other tab can change this tab's value */
export function keep(key, value, isOwn = false) {
  try {
    if (isOwn) sessionStorage.setItem(HOME + key, JSON.stringify(value));
    localStorage.setItem(HOME + key, JSON.stringify(value));
  } catch {
    announce(NOT_KEPT);
  }
}

/**
 * Files are too large for `localStorage`.
 * @param {(store: IDBObjectStore) => IDBRequest} use
 */
function inDatabase(use) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open(HOME);
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    opening.onerror = reject;
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("files", "readwrite");
      const request = use(transaction.objectStore("files"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = reject;
    };
  });
}

/** @param {string} key @returns {Promise<Files>} */
export async function recallFiles(key) {
  return (await inDatabase((store) => store.get(key)).catch(() => {})) ?? {};
}

/** @param {string} key @param {Files} files */
export async function keepFiles(key, files) {
  await inDatabase((store) => store.put(files, key)).catch(() => announce(NOT_KEPT));
}
