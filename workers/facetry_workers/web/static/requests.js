// Asking the server for parts of a page, and saying what went wrong.

export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

export async function ask(url, options = {}) {
  let response;
  try {
    response = await fetch(url, { ...options, headers: { "X-Fragment": "1" } });
  } catch {
    throw new Error("The server cannot be reached. Check the connection, and try again.");
  }
  if (!response.ok) {
    const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
    throw new Error(isOurs ? await response.text() : `The server answered ${response.status}.`);
  }
  return response;
}

export const html = async (url, options) => (await ask(url, options)).text();

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

export function clearErrors(within) {
  for (const error of all(".error[role=alert]", within)) error.remove();
}

export function showError(within, error) {
  clearErrors(within);
  const message = document.createElement(within.matches("ul") ? "li" : "p");
  message.className = "error";
  message.role = "alert";
  message.textContent = error.message;
  within.append(message);
  return message;
}

// Live panels listen for this.
export const changed = () => document.dispatchEvent(new Event("changed"));
