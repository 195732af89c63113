"""A client for OpenAI-compatible chat completions."""

import json
import os
import re
import time
import urllib.error
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from contextguard import __version__
from contextguard.config import number_from_environment
from contextguard.dream.llm import TooLong, estimate_tokens
from contextguard.dream.refusal import THINKING
from contextguard.errors import BadSetting, ConsolidatorFailed
from contextguard.facts.credentials import mask
from contextguard.limits import MAX_FILE_BYTES
from contextguard.programs import within

ATTEMPTS, LONGEST_WAIT_SECONDS = 4, 60
MOST_MODELS_LISTED = 80
RETRIED = (408, 409, 429, 500, 502, 503, 504)
HOW_TO_SET = (
    "Set GROQ_API_KEY, OPENAI_API_KEY, or OLLAMA_MODEL for a local Ollama; "
    "or CTXGUARD_LLM_URL and CTXGUARD_LLM_MODEL for any OpenAI-compatible endpoint."
)


class Preset(NamedTuple):
    """Its key, model and address come from PREFIX_API_KEY, PREFIX_MODEL and PREFIX_BASE_URL."""

    prefix: str
    url: str
    model: str
    context_tokens: int


PRESETS = {
    "groq": Preset("GROQ", "https://api.groq.com/openai/v1", "openai/gpt-oss-20b", 12_000),
    "openai": Preset("OPENAI", "https://api.openai.com/v1", "gpt-5.4-mini", 32_000),
    "ollama": Preset("OLLAMA", "http://127.0.0.1:11434/v1", "", 4_096),
}


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key, and the memory, to an address that the user never named."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    key: str | None = field(default=None, repr=False)
    context_tokens: int = 16_000
    timeout: float = 180

    @classmethod
    def from_environment(
        cls,
        provider: str | None = None,
        *,
        url: str | None = None,
        model: str | None = None,
        keys: Mapping[str, str] | None = None,
    ) -> "Endpoint":
        """`keys` may supply API keys that the environment lacks, and nothing else."""
        env = {name: value for name, value in (keys or {}).items() if name.endswith("_KEY")} | os.environ
        url = url or (None if provider else env.get("CTXGUARD_LLM_URL"))
        model, key, context = model or env.get("CTXGUARD_LLM_MODEL"), env.get("CTXGUARD_LLM_KEY"), cls.context_tokens
        if not provider and not url:
            signs = {"groq": "GROQ_API_KEY", "openai": "OPENAI_API_KEY", "ollama": "OLLAMA_MODEL"}
            named = (name for source in (os.environ, env) for name, variable in signs.items() if source.get(variable))
            provider = next(named, None)
        if provider:
            if not (preset := PRESETS.get(provider)):
                raise BadSetting(f"There is no provider {provider!r}.", hint=f"Choose one of {', '.join(PRESETS)}.")
            url = url or _with_path(
                env.get(f"{preset.prefix}_BASE_URL") or _ollama_host(provider) or preset.url, preset
            )
            model = model or env.get(f"{preset.prefix}_MODEL") or preset.model
            key, context = env.get(f"{preset.prefix}_API_KEY") or key, preset.context_tokens
            if not key and provider != "ollama":
                raise BadSetting(f"{preset.prefix}_API_KEY is not set.")
        if not url:
            raise BadSetting("No model endpoint is set.", hint=HOW_TO_SET)
        if not re.fullmatch(r"https?://[^\s/]+\S*", url):
            raise BadSetting(f"The endpoint must be an http or https address, not {mask(url)!r}.")
        if not model:
            raise BadSetting("No model is named.", hint="Add --model NAME, or set CTXGUARD_LLM_MODEL.")
        if key and not (key := key.strip()).isascii():
            raise BadSetting("The API key has characters that no key has.")
        tokens = int(number_from_environment("CTXGUARD_LLM_CONTEXT", context))
        return cls(url.rstrip("/"), model, key, tokens, number_from_environment("CTXGUARD_LLM_TIMEOUT", cls.timeout))

    def chat(self, system: str, user: str, max_tokens: int | None = None) -> str:
        """The model's answer, without any reasoning. Raises ConsolidatorFailed unless it is whole."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        limit = {"max_completion_tokens" if "api.openai.com" in self.url else "max_tokens": max_tokens}
        # No `temperature`: reasoning models reject it, and the others do well enough with their default.
        reply = self._post({"model": self.model, "messages": messages} | (limit if max_tokens else {}))
        try:
            choice = reply["choices"][0]
            text, finish = choice["message"]["content"] or "", choice.get("finish_reason")
            read = int((reply.get("usage") or {}).get("prompt_tokens") or 0)
            text = THINKING.sub("", text)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise ConsolidatorFailed(f"the endpoint's reply has no answer: {self._safe(str(reply))}") from None
        # Ollama cuts a long prompt in silence. The only sign is that it read exactly one context's worth.
        if read > 256 and read % 256 in (0, 255) and read < estimate_tokens(system + user) * 0.7:
            raise TooLong(f"the model read only {read} tokens of the prompt")
        if finish == "length" or re.match(r"\s*<think", text):
            raise TooLong("the model's reply was cut off")
        if finish == "content_filter" or not text.strip():
            raise ConsolidatorFailed("the model's reply was empty or withheld")
        return text

    def _safe(self, text: str) -> str:
        return mask(text.replace(self.key, "[key]") if self.key else text).strip()[:300]

    def _post(self, body: dict[str, Any]) -> Any:
        for attempt in range(1, ATTEMPTS + 1):
            wait = 0.5 * 2 ** (attempt - 1)
            try:
                # A socket's time-out starts again with every byte, so a trickling reply needs a deadline of its own.
                status, headers, data = within(self.timeout, lambda: self._send("chat/completions", body))
            except TimeoutError:
                raise ConsolidatorFailed(f"the model gave no answer in {self.timeout:g} seconds") from None
            except (OSError, HTTPException, ValueError) as error:
                problem = f"could not reach {self._safe(self.url)}: {self._safe(str(getattr(error, 'reason', error)))}"
            else:
                text = data.decode(errors="replace")
                if status == 200:
                    try:
                        return json.loads(text)
                    except ValueError:
                        raise ConsolidatorFailed(f"the endpoint's reply is not JSON: {self._safe(text)}") from None
                problem = f"the endpoint answered {status}: {self._safe(_message_in(text))}"
                if status == 413 or (status == 400 and re.search("context|too (?:long|large)", text)):
                    raise TooLong(problem)
                if status == 404 or (status == 400 and re.search("model_(?:not_found|decommissioned)", text)):
                    raise ConsolidatorFailed(problem, hint=self._models_on_offer())
                wait = _retry_after(headers.get("Retry-After"), wait)
                if status not in RETRIED or wait > LONGEST_WAIT_SECONDS:
                    break
            time.sleep(wait if attempt < ATTEMPTS else 0)
        raise ConsolidatorFailed(problem)

    def _models_on_offer(self) -> str:
        try:
            listing = json.loads(within(self.timeout, lambda: self._send("models"))[2])
            names = sorted(self._safe(model["id"]) for model in listing["data"])
        except (OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError):
            names = []
        if not names:
            return f"Check the address, {self._safe(self.url)}, and the model's name, {self.model}"
        return f"Name one of the endpoint's models with --model: {', '.join(names[:MOST_MODELS_LISTED])}"

    def _send(self, path: str, body: dict[str, Any] | None = None) -> tuple[int, Any, bytes]:
        headers = {"Content-Type": "application/json", "User-Agent": f"ctxguard/{__version__}"}
        headers |= {"Authorization": f"Bearer {self.key}"} if self.key else {}
        is_local = urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")
        opener = urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler({} if is_local else None))
        url = f"{self.url.removesuffix('/chat/completions')}/{path}"
        request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers)
        try:
            response = opener.open(request, timeout=self.timeout + 1)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read(MAX_FILE_BYTES)


def _message_in(body: str) -> str:
    try:
        return str(json.loads(body)["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return body


def _with_path(url: str, preset: Preset) -> str:
    """Groq's and Ollama's own clients take a bare host, and add the path themselves."""
    is_bare = not urlsplit(url).path.strip("/") and preset.prefix != "OPENAI"
    return url.rstrip("/") + urlsplit(preset.url).path if is_bare else url


def _ollama_host(provider: str) -> str | None:
    host = os.environ.get("OLLAMA_HOST") if provider == "ollama" else None
    if host and "://" not in host:
        host = f"http://{host}" + ("" if re.search(r":\d+$", host) else ":11434")
    return host


def _retry_after(header: str | None, default: float) -> float:
    if header and re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    try:
        return max(parsedate_to_datetime(header or "").timestamp() - time.time(), 0)
    except ValueError:
        return default
