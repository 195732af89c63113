import socket

import pytest

from contextguard.web.protection import MAX_BODY_BYTES, names_this_server
from tests.web.support import REDIS, TOKEN, history_of

JSON = {"Content-Type": "application/json"}


def routes_of(api):
    paths = api.get("/openapi.json").json()["paths"]
    return [(method, path.replace("{ref}", "latest")) for path, methods in paths.items() for method in methods]


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wrong", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN])
def test_every_route_needs_the_token(api, lossy, header):
    before, routes = history_of(lossy), routes_of(api)
    del api.headers["Authorization"]
    for method, path in routes:
        headers = {"Authorization": header} if header else {}
        response = api.request(method, path, headers=headers, json={"content": "A new entry"})
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer"), path
    assert ("post", "/api/restore") in routes
    assert history_of(lossy) == before


def test_the_token_counts_only_in_the_header(api, lossy):
    del api.headers["Authorization"]
    assert api.get("/api/overview", params={"token": TOKEN}).status_code == 401


def test_the_token_is_checked_before_the_body(api, lossy):
    response = api.post("/api/restore", content="{", headers=JSON | {"Authorization": "Bearer wröng".encode()})
    assert response.status_code == 401


@pytest.mark.parametrize("path", ["/", "/simulation", "/live", "/docs", "/openapi.json"])
def test_pages_need_no_token_and_hold_nothing_private(api, lossy, path):
    del api.headers["Authorization"]
    response = api.get(path)
    assert response.status_code == 200
    assert [secret for secret in (TOKEN, REDIS, str(lossy.root)) if secret in response.text] == []
    assert response.headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert response.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "shop.example"},
        {"Host": "localhost.shop.example:8000"},
        {"Host": "["},
        {"Host": ""},
        {"Origin": "https://shop.example"},
        {"Origin": "http://127.0.0.1:8001"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_foreign_host_and_origin_are_refused_even_with_the_token(api, lossy, headers):
    before = history_of(lossy)
    assert api.get("/", headers=headers).status_code == 403
    assert api.get("/api/overview", headers=headers).status_code == 403
    assert api.post("/api/record", json={"content": "A new entry"}, headers=headers).status_code == 403
    assert history_of(lossy) == before


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost:8000", "[::1]:8000", "localhost:9000"])
def test_loopback_names_work_on_any_port_as_through_a_tunnel(api, lossy, host):
    assert api.get("/api/overview", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_a_server_on_every_address_answers_to_numbers_and_its_own_name_only():
    assert names_this_server("192.0.2.7:8000", "0.0.0.0")
    assert names_this_server(f"{socket.gethostname()}:8000", "0.0.0.0")
    assert not names_this_server("shop.example:8000", "0.0.0.0")
    assert not names_this_server("192.0.2.7:8000", "127.0.0.1")


BAD_REQUESTS = {
    "broken JSON": ("/api/record", b'{"content": ', 422),
    "not UTF-8": ("/api/record", b'{"content": "caf\xe9"}', 400),
    "half a character": ("/api/record", rb'{"content": "\ud800"}', 422),
    "endless nesting": ("/api/record", b"[" * 100_000, 400),
    "no body": ("/api/record", b"", 422),
    "blank entry": ("/api/record", b'{"content": " \\n "}', 422),
    "long entry": ("/api/record", b'{"content": "%s"}' % (b"a" * 2001), 422),
    "a number for text": ("/api/record", b'{"content": NaN}', 422),
    "a NUL": ("/api/entries", rb'{"content": "a\u0000b"}', 400),
    "oversized": ("/api/record", b'{"content": "a", "more": "%s"}' % (b"a" * MAX_BODY_BYTES), 413),
    "misspelled dry run": ("/api/snapshots/rollback", b'{"snapshot": "whole", "dryrun": true}', 422),
    "dry run in the query": ("/api/snapshots/rollback?dry_run=true", b'{"snapshot": "whole"}', 400),
    "dry run of an entry": ("/api/entries", b'{"content": "a", "dry_run": true}', 422),
    "dry run of DreamGuard's dream": ("/api/dream", b'{"dry_run": true}', 422),
    "a snapshot for DreamGuard's rollback": ("/api/rollback", b'{"snapshot": "whole"}', 422),
    "unknown snapshot": ("/api/snapshots/rollback", b'{"snapshot": "nope"}', 404),
    "a file outside": ("/api/snapshots/rollback", b'{"snapshot": "whole", "files": ["../MEMORY.md"]}', 400),
    "no ids": ("/api/restore", b'{"ids": []}', 422),
    "unknown id to restore": ("/api/restore", b'{"ids": ["nope"]}', 400),
    "unknown id to accept": ("/api/accept", b'{"ids": ["nope"]}', 400),
    "reserved tag": ("/api/snapshots", b'{"tag": "latest"}', 400),
    "no dream to undo": ("/api/dreams/undo", b"{}", 400),
    "a GET route": ("/api/overview", b"{}", 405),
}


@pytest.mark.parametrize(("path", "body", "status"), BAD_REQUESTS.values(), ids=BAD_REQUESTS)
def test_a_bad_request_says_why_and_changes_nothing(api, lossy, path, body, status):
    before = history_of(lossy)
    response = api.post(path, content=body, headers=JSON)
    assert response.status_code == status
    assert response.json()["detail"]
    assert history_of(lossy) == before


def test_a_bad_query_says_why(api, lossy):
    expected = {
        "overview?limit=0": 422,
        "overview?offset=-1": 422,
        "trace": 422,
        "trace?text=...": 400,
        f"trace?text={'a' * 2001}": 422,
        "changes/nope": 404,
        "changes/%00": 404,
        "benchmark?retention=2": 422,
        "benchmark?retention=nan": 422,
        "benchmark?seed=x": 422,
    }
    responses = {path: api.get(f"/api/{path}") for path in expected}
    assert {path: response.status_code for path, response in responses.items()} == expected
    assert all(response.json()["detail"] for response in responses.values())
