// Reads punctual's server-sent events. `EventSource` would do this, but it cannot send an Authorization header.

/**
 * Gives the events' data until the stream ends, together those that came together.
 * It relies on punctual writing each event's JSON on one line.
 * @param {Response} answer
 * @returns {AsyncGenerator<any[]>}
 */
export async function* readEvents(answer) {
  if (!answer.body) return;
  const reader = answer.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop() ?? "";
    const data = lines.filter((line) => line.startsWith("data:"));
    if (data.length > 0) yield data.map((line) => JSON.parse(line.slice("data:".length)));
  }
}
