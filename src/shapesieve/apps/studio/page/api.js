// Calls to the studio's server. Addresses are relative, so that they carry the token.

export const address = (path, query) => `api/${path}?${new URLSearchParams(query)}`;

export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The studio does not answer. Is it still running in the terminal?");
  });
  if (response.ok) return response;
  const unexplained =
    response.status === 403
      ? "The studio was restarted. Open the new address that it printed."
      : "The studio failed. Its terminal has the details.";
  const { error } = await response.json().catch(() => ({ error: unexplained }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const get = async (path) => (await request(address(path))).json();

export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  const options = { method: "POST", headers, body: JSON.stringify(body) };
  return (await request(address(path), options)).json();
}

/** For a panel that shows a failure in place of the answer. */
export const ask = (path, body) => post(path, body).catch((error) => ({ error: error.message }));
