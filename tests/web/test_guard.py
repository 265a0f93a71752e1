import pytest
from starlette.testclient import TestClient

from taalash.core.errors import UsageError
from taalash.web.app import create_app
from taalash.web.settings import Settings, token_for
from tests.web.conftest import FORM_START, begin_upload, eventually, ids, post, serving

TOKEN = "a-token-for-the-tests"


def from_another_machine(library, **settings):
    """No socket is involved: the application is only told of these addresses."""
    app = create_app(library=library, settings=Settings(**settings))
    return TestClient(app, base_url="http://archive.test:8000", client=("192.0.2.7", 50_000))


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_this_machine_is_answered_under_its_own_names(client, host):
    assert client.get("/api/about", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test"},
        {"Host": "127.0.0.1.other.test:8000"},
        {"Host": "other.test@localhost"},
        {"Host": "other.test", "Origin": "http://other.test", "X-Forwarded-Host": "localhost"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_can_neither_read_nor_act(client, scanned, music, headers):
    track = f"/api/tracks/{ids(scanned)['dance0.wav']}"
    for answer in (
        client.get(f"{track}/audio", headers=headers),
        client.put(f"{track}/label", json={"label": "thumri"}, headers=headers),
        post(client, "/api/classify", music / "dance0.wav", headers=headers),
    ):
        assert answer.status_code == 403
        assert "access-control-allow-origin" not in answer.headers
    assert not scanned.label_counts()


def test_another_site_may_link_to_the_page_but_not_frame_it(client):
    page = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    policy = page.headers["content-security-policy"]
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in policy and "default-src 'none'" in policy and "unsafe" not in policy


def test_any_address_but_loopback_gets_a_token():
    assert [token_for(host, None) for host in ("127.0.0.1", "localhost", "::1")] == [None] * 3
    made = {token_for(host, None) for host in ("0.0.0.0", "::", "", "192.0.2.7", "archive.test")}
    assert len(made) == 5 and all(len(Settings(token=token).token) >= 32 for token in made)
    with pytest.raises(UsageError, match="16 to 256"):
        Settings(token="short")


def test_without_a_token_another_machine_is_refused(scanned):
    assert from_another_machine(scanned).get("/api/about", headers={"Host": "localhost"}).status_code == 403


def test_a_token_opens_the_server_by_header_or_by_link(scanned):
    client = from_another_machine(scanned, token=TOKEN)
    for address in (
        "/",
        "/?token=wrong",
        "/?token=%FF",
        "/openapi.json",
        "/static/icon.svg",
        f"/api/job?token={TOKEN}",
    ):
        assert client.get(address).status_code == 401
    assert client.get("/api/library", headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
    assert client.get("/api/library", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200

    entry = client.get(f"/?token={TOKEN}")
    assert (entry.status_code, str(entry.url)) == (200, "http://archive.test:8000/")
    assert "httponly" in entry.history[0].headers["set-cookie"].lower()
    assert client.get("/api/library").status_code == 200
    assert client.delete("/api/job", headers={"Origin": "http://other.test"}).status_code == 403


def test_a_large_body_is_refused_before_it_arrives(client):
    with begin_upload(client, 257 * 10**6) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")
    assert client.put("/api/tracks/1/label", json={"label": "a" * 20_000}).status_code == 413


def test_limits_on_uploads_leave_no_file_and_no_place_taken(scanned, music, temporary_folder):
    def upload():
        return post(client, "/api/classify", music / "dance0.wav")

    with serving(scanned, max_upload_mb=2, workers=1, waiting=1, stall_seconds=3) as client:
        unstated = iter([FORM_START, *[bytes(10**5)] * 30])
        form = {"Content-Type": "multipart/form-data; boundary=x"}
        answer = client.post("/api/classify", content=unstated, headers=form)
        assert (answer.status_code, answer.json()["detail"]) == (413, "the upload is larger than the limit of 2 MB")

        with begin_upload(client, 1000) as stalling, begin_upload(client, 1000) as leaving:
            eventually(lambda: len(list(temporary_folder.iterdir())) == 2)
            busy = upload()
            assert (busy.status_code, busy.headers["retry-after"]) == (503, "1")
            assert client.get("/api/tracks").status_code == 200
            leaving.close()
            assert stalling.recv(4096).startswith(b"HTTP/1.1 408")
        eventually(lambda: not list(temporary_folder.iterdir()))
        assert upload().status_code == 200


def test_a_recording_that_takes_too_long_costs_only_its_request(scanned, music):
    with serving(scanned, work_seconds=0.001) as client:
        answer = post(client, "/api/tala", music / "theka.aiff")
        assert (answer.status_code, answer.json()["error"]) == (
            422,
            "theka.aiff: reading it did not end within 0.001 s",
        )
        assert client.get("/api/library").status_code == 200
