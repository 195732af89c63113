"""A sample memory, a running server and a browser tab."""

import re
from urllib.parse import unquote

import httpx
from playwright.sync_api import expect

TOKEN = "a-token-for-tests"
REDIS = "Production Redis listens on port 6391"
BACKUPS = "Backups are always kept for 35 days"
MEMORY = f"""\
# Memory

## Infrastructure
- {REDIS}
- The API is rate limited to 600 requests per minute

## Shop
- Invoices are sent on the first working day of the month
"""


def lockers(numbers):
    return "".join(f"- Locker {100 + n} always opens with code {70001 + 13 * n}\n" for n in numbers)


def history_of(folder):
    """All that a request could change."""
    return folder.files(), folder.workspace.list()


class Served:
    """A `ctxguard serve` process, known by the link that it prints."""

    def __init__(self, process):
        self.process, output = process, ""
        while not (link := re.search(r"(http://\S+)/\?token=(\S+)", output)):
            line = process.stdout.readline()
            assert line, f"The server ended:\n{output}"
            output += line
        self.link, self.origin, self.token = link[0], link[1], unquote(link[2])
        headers = {"Authorization": f"Bearer {self.token}"}
        self.api = httpx.Client(base_url=self.origin, headers=headers, timeout=120, trust_env=False)


class Tab:
    def __init__(self, page, serve):
        self.page, self._serve, self.served = page, serve, None
        self.requests, self.errors = [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(error.message))
        page.on("console", self._note_blocked_request)

    def _note_blocked_request(self, message):
        """What the page's policy blocks is never requested, but the page should not have tried."""
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)

    def open(self, path="/", *, view=None, with_token=True, **serving):
        self.served = self.served or self._serve(**serving)
        query, place = f"?token={self.served.token}" * with_token, f"#view={view}" * bool(view)
        self.page.goto(self.served.origin + path + query + place)
        return self.page

    def press(self, name, within="#page"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).click()

    def shows(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def undo(self, toast="Undone"):
        """Of a write, which is previewed."""
        self.press("Undo", within="#toast")
        self.confirm("Undo", toast)

    def confirm(self, verb, toast):
        self.press(verb, within="dialog")
        self.shows("#toast", toast)
