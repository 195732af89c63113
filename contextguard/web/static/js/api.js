// Calling the API with the token. It is kept for this tab only, and taken out of the address bar.

export const token = () => sessionStorage.getItem("token") ?? "";
export const setToken = (value) => sessionStorage.setItem("token", value);

const address = new URL(location.href);
if (address.searchParams.has("token")) {
  setToken(address.searchParams.get("token"));
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

// Fixed while the page is loaded, so that nothing begun in one workspace can end in another.
export const workspace = new URLSearchParams(location.hash.slice(1)).get("workspace") ?? "";

class ApiError extends Error {
  constructor(status, { detail, hint }) {
    super(Array.isArray(detail) ? detail.map(({ msg }) => msg).join("\n") : detail);
    this.status = status;
    this.hint = hint;
  }
}

async function request(method, path, body, signal) {
  // `fetch` refuses some characters in a header. No token has them, so the server gets to say what is wrong.
  const headers = {
    Authorization: `Bearer ${token().replace(/[^!-~]/g, "?")}`,
    "Content-Type": "application/json",
    "X-Workspace": encodeURIComponent(workspace),
  };
  const response = await fetch(`/api/${path}`, { method, headers, body, signal }).catch(() => {
    throw new ApiError(0, { detail: "The server does not answer.", hint: "Is `ctxguard serve` still running?" });
  });
  if (response.ok) return response.json();
  const unexplained = { detail: `The server answered ${response.status}.`, hint: "Its terminal may say why." };
  throw new ApiError(response.status, await response.json().catch(() => unexplained));
}

export const get = (path, query) => request("GET", query ? `${path}?${new URLSearchParams(query)}` : path);
export const post = (path, body = {}, signal) => request("POST", path, JSON.stringify(body), signal);
