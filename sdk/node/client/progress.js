/**
 * Like `fetch`, which cannot tell how much of a body has been sent. The response has only its status and its body.
 * @param {URL} url
 * @param {{ method?: string, headers: Headers, body?: string, signal?: AbortSignal }} init
 * @param {(share: number) => void} onProgress
 * @returns {Promise<Response>}
 */
export function fetchWithProgress(url, { method = "GET", headers, body, signal }, onProgress) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open(method, url);
    headers.forEach((value, name) => request.setRequestHeader(name, value));
    request.upload.addEventListener("progress", ({ loaded, total }) => onProgress(total ? loaded / total : 0));
    request.addEventListener("loadend", () => {
      signal?.removeEventListener("abort", abort);
      const { status, responseText } = request;
      if (status === 0) reject(new Error("the connection failed"));
      else resolve(new Response(responseText || null, { status }));
    });
    signal?.addEventListener("abort", abort);
    request.send(body);
  });
}
