/** Bytes in one call of `String.fromCharCode`, whose arguments must fit on the stack. */
const SLICE = 0x2000;

/** @type {typeof import("./index.js").readUpload} */
export async function readUpload(file) {
  const buffer = await file.arrayBuffer().catch((cause) => {
    throw new Error(`${file.name} cannot be read.`, { cause });
  });
  const bytes = new Uint8Array(buffer);
  let binary = "";
  for (let at = 0; at < bytes.length; at += SLICE) binary += String.fromCharCode(...bytes.subarray(at, at + SLICE));
  return { name: file.name, mimeType: file.type, data: btoa(binary) };
}
