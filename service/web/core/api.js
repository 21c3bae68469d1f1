// The public API, and nothing else.

export class Problem extends Error {
  constructor({ code, detail, errors, cause, remedy }) {
    super(detail, { cause });
    this.code = code;
    this.detail = detail;
    this.remedy = remedy;
    this.errors = errors ?? {};
  }
}

const UNREACHABLE = {
  code: "unreachable",
  detail: "The service is not answering. Check that it is running, then try again.",
};

// For this tab only, and never in the URL.
export const setKey = (key) => sessionStorage.setItem("key", key);
export const hasKey = () => sessionStorage.getItem("key") !== null;
const headers = (key = sessionStorage.getItem("key")) =>
  key === null ? {} : { Authorization: `Bearer ${key}` };

// `key` is sent instead of the stored API key.
export async function send(path, { method, body, signal, key } = {}) {
  const options = { method: method ?? (body ? "POST" : "GET"), headers: headers(key), signal };
  if (body) {
    options.body = JSON.stringify(body);
    options.headers["Content-Type"] = "application/json";
  }
  const response = await fetch(path, options).catch((error) => {
    throw signal?.aborted && error.name !== "TimeoutError" ? error : new Problem(UNREACHABLE);
  });
  if (!response.ok) throw new Problem(await response.json().catch(() => UNREACHABLE));
  return response;
}

export const call = async (path, options) => (await send(path, options)).json();
export const datasetPath = (name) => `v1/datasets/${encodeURIComponent(name)}`;

// Without the fields that say nothing.
export const given = (object) =>
  Object.fromEntries(
    Object.entries(object).filter(([, value]) => value !== "" && value !== undefined),
  );

export function withQuery(path, fields) {
  const text = (value) => (typeof value === "object" ? JSON.stringify(value) : value);
  const pairs = Object.entries(given(fields)).map(([name, value]) => [name, text(value)]);
  return `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(pairs)}`;
}

export async function everyPage(path, key, signal) {
  const entries = [];
  for (;;) {
    const page = await call(withQuery(path, { limit: 10000, offset: entries.length }), { signal });
    entries.push(...page[key]);
    if (!page.next) return entries;
  }
}

// fetch cannot report the progress of an upload.
export function upload(method, path, form, { onProgress, signal, uploadId } = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, path);
    request.responseType = "json";
    for (const [name, value] of Object.entries(headers())) request.setRequestHeader(name, value);
    if (uploadId) request.setRequestHeader("X-Upload-ID", uploadId);
    request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    request.onerror = () => reject(new Problem(UNREACHABLE));
    request.onabort = () => reject(new Problem({ code: "canceled", detail: "Canceled." }));
    request.onload = () =>
      request.status < 300
        ? resolve({ status: request.status, body: request.response })
        : reject(new Problem(request.response ?? UNREACHABLE));
    signal?.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}

export function curl({ path, body }) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const words = ["curl", quoted(new URL(withQuery(path, { wait: 60 }), location).href)];
  if (hasKey()) words.push('-H "Authorization: Bearer $KEY"');
  if (body) words.push("-d", quoted(JSON.stringify(body)));
  return words.join(" ");
}
