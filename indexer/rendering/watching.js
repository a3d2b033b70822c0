// Runs in the page's own world, before its scripts. It notes who watches the scrolling, and what
// work is under way off the main thread, which virtual time would not wait for.
(() => {
  const own = { watchesScrolling: false, pending: 0, begun: 0, unanswered: new Set() };
  let seen = own;
  try { seen = top[Symbol.for("websim.seen")] ?? own; } catch {} // a frame of another origin
  Object.defineProperty(self, Symbol.for("websim.seen"), { value: seen });
  if (self === top) try { name = ""; sessionStorage.clear(); } catch {} // of the page before

  const listen = EventTarget.prototype.addEventListener, then = Promise.prototype.then;

  function after(owner, methods, note) {
    for (const method of owner ? methods : []) {
      if (typeof Object.getOwnPropertyDescriptor(owner, method)?.value !== "function") continue;
      owner[method] = new Proxy(owner[method], {
        apply(original, target, given) {
          const result = Reflect.apply(original, target, given);
          note(result, target, given);
          return result;
        },
      });
    }
  }

  // Counts a piece of work until `whenOver` calls back, or the frame that began it is gone.
  const open = new Set();
  function count(whenOver) {
    const end = () => { if (open.delete(end)) seen.pending--; };
    open.add(end);
    seen.pending++;
    seen.begun++;
    whenOver(end);
  }
  listen.call(self, "pagehide", () => [...open].forEach((end) => end()));
  const until = (target, ...events) => count((end) => events.forEach((e) => listen.call(target, e, end)));

  if (self === top) {
    after(IntersectionObserver.prototype, ["observe"], () => (seen.watchesScrolling = true));
    after(EventTarget.prototype, ["addEventListener"], (_, __, [type]) => (seen.watchesScrolling ||= type === "scroll"));
  }

  const promised = (result) => result instanceof Promise && count((end) => then.call(result, end, end));
  const kinds = ["SubtleCrypto", "Blob", "Cache", "CacheStorage", "StorageManager", "OffscreenCanvas",
    "IDBFactory", "StorageBucketManager", "StorageBucket", "FileSystemDirectoryHandle", "FileSystemFileHandle",
    "FileSystemWritableFileStream"];
  for (const owner of kinds.map((kind) => self[kind]?.prototype ?? {})) {
    after(owner, Object.keys(owner), promised);
  }
  after(self.WebAssembly, ["compile", "instantiate", "compileStreaming", "instantiateStreaming"], promised);
  after(self, ["createImageBitmap"], promised);
  after(IDBFactory.prototype, ["open", "deleteDatabase"], (request) => until(request, "success", "error", "blocked"));
  after(IDBDatabase.prototype, ["transaction"], (transaction) => until(transaction, "complete", "abort"));
  after(FileReader.prototype, Object.keys(FileReader.prototype).filter((m) => /^read/.test(m)),
    (_, reader) => until(reader, "loadend"));

  // A worker need not answer, and may answer many times, so it is not counted as pending.
  const ask = (worker) => (seen.begun++, seen.unanswered.add(worker));
  for (const kind of ["Worker", "SharedWorker"].filter((kind) => kind in self)) {
    self[kind] = new Proxy(self[kind], {
      construct(original, given, target) {
        const worker = Reflect.construct(original, given, target);
        const heard = () => seen.unanswered.delete(worker);
        ask(worker);
        listen.call(worker.port ?? worker, "message", heard);
        listen.call(worker, "error", heard);
        return worker;
      },
    });
  }
  after(Worker.prototype, ["postMessage"], (_, worker) => ask(worker));
  after(Worker.prototype, ["terminate"], (_, worker) => seen.unanswered.delete(worker));
})();
