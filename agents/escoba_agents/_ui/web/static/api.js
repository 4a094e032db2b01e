// Asking the server, which alone knows the rules and the hidden cards.

/** GET, or with a body POST. A refusal throws an Error with the server's reason and `status`. */
export async function ask(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" } };
  let response;
  try {
    response = await fetch(`api/${path}`, body && { ...post, body: JSON.stringify(body) });
  } catch {
    throw new Error("the server doesn't answer: see that escoba serve is still running");
  }
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  const reason = error ?? "the server failed; its terminal says more";
  throw Object.assign(new Error(reason), { status: response.status });
}

/** Wait for an answer, and call `onSlow` if it takes more than a few seconds. */
export function patiently(answer, onSlow) {
  const timer = setTimeout(onSlow, 4000);
  return answer.finally(() => clearTimeout(timer));
}

export const SLOW = "The first time on a machine can take a minute.";
