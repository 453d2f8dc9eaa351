// Reverses `packing.packed`.
async function unpacked(data) {
  if (data === null || typeof data !== "object" || Array.isArray(data)) return data;
  if (!data.packed) {
    const entries = Object.entries(data).map(async ([name, value]) => [name, await unpacked(value)]);
    return Object.fromEntries(await Promise.all(entries));
  }
  const text = atob(data.bytes), compressed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) compressed[i] = text.charCodeAt(i);
  const content = new Response(new Blob([compressed]).stream().pipeThrough(new DecompressionStream("deflate")));
  if (data.packed === "json") return content.json();
  const planes = new Uint8Array(await content.arrayBuffer());
  const bytes = new Uint8Array(planes.length), count = planes.length / 4;
  for (let plane = 0; plane < 4; plane++) {
    for (let i = 0; i < count; i++) bytes[4 * i + plane] = planes[plane * count + i];
  }
  return new (data.packed === "f4" ? Float32Array : Int32Array)(bytes.buffer);
}
