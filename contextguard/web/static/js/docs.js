// The API page: Swagger UI, with this tab's token filled in.
import { token } from "./api.js";

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const followScheme = () => document.documentElement.classList.toggle("dark-mode", darkScheme.matches);
darkScheme.addEventListener("change", followScheme);
followScheme();

const swagger = window.SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#swagger",
  defaultModelsExpandDepth: -1,
  // Its default is a service on the internet.
  validatorUrl: null,
  onComplete: () => token() && swagger.preauthorizeApiKey("token", token()),
});
