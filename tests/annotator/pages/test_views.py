import time
from urllib.parse import quote

import pytest

from annotator.formats import ocr
from annotator.formats.images import read_image
from annotator.jobs import uploads
from annotator.jobs.tables import Job
from annotator.pages.operations import holdings, pages_of
from tests.factories.annotation import annotation_study
from tests.factories.pages import image_bytes, small_collection

TOKEN = "a" * 32


def send(client, name, content=b"1", token=TOKEN):
    headers = {"X-Upload": token, "X-File-Name": quote(name), "Accept": "application/json"}
    return client.post("/pages/uploads", data=content, headers=headers)


def test_nothing_is_stored_until_the_preview_is_confirmed(client, session, home, finish_jobs):
    send(client, "/scans/<b>공문.png", image_bytes())
    send(client, "/scans/cut.pdf", b"%PDF-")
    preview = client.post("/pages/import", data={"upload": TOKEN, "collection": "공문"}).location
    finish_jobs()
    shown = client.get(preview).text
    assert "scans/&lt;b&gt;공문.png" in shown
    assert "scans/cut.pdf is a damaged PDF" in shown
    assert read_image(client.get(f"{preview}/pictures/0").data).size == (400, 200)
    assert (holdings(session), home.files.names()) == ([], [])
    summary = client.post(preview).location
    assert client.post(preview).location == summary
    finish_jobs()
    assert "Open the collection" in client.get(summary).text
    assert [(held.collection.name, held.pages) for held in holdings(session)] == [("공문", 1)]
    assert client.get(preview).location == client.post(preview).location == summary
    assert summary in client.get("/pages").text


def test_a_refused_form_keeps_its_upload(client):
    send(client, "a.png")
    shown = client.post("/pages/import", data={"upload": TOKEN, "collection": " "}).text
    assert "A name needs" in shown
    assert f'value="{TOKEN}"' in shown


def test_uploads_stay_in_their_folder(client, home):
    assert send(client, "../../../up.png").status_code == 200
    assert [path.name for path in uploads.staged(home, TOKEN)] == ["up.png"]
    for name, token in [
        ("a", "../x"),
        ("..", TOKEN),
        ("a\0", TOKEN),
        ("x" * 300, TOKEN),
        ("up.png/a", TOKEN),
    ]:
        assert send(client, name, token=token).status_code == 400


def test_abandoned_uploads_are_forgotten(client, home, monkeypatch):
    send(client, "a.png")
    later = time.time() + 8 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    send(client, "b.png", token="b" * 32)
    with pytest.raises(ValueError, match="kept too long"):
        uploads.staged(home, TOKEN)


def test_a_collection_is_paged_and_searched(client, session):
    address = f"/pages/collections/{small_collection(session, count=50).id}"
    assert client.get(address).text.count('class="tile"') == 48
    assert "49–50 of 50" in client.get(f"{address}?start=48").text
    assert client.get(f"{address}?search=PAGE-5").text.count('class="tile"') == 2
    assert "No page has such a name" in client.get(f"{address}?search=%25").text


def test_a_page_shows_its_words_and_can_be_deleted(client, session):
    collection = small_collection(session)
    address = f"/pages/{pages_of(session, collection)[0].id}"
    assert client.get(address).text.count("<rect") == 6
    assert read_image(client.get(f"{address}/thumbnail").data).size == (360, 180)
    assert read_image(client.get(f"{address}/image").data).size == (400, 200)
    client.post(f"{address}/delete")
    assert client.get(address).status_code == 404
    client.post(f"/pages/collections/{collection.id}/delete")
    assert holdings(session) == []


def test_pages_that_a_study_uses_cannot_be_deleted(client, session):
    annotation_study(session)
    [held] = holdings(session)
    for address in f"collections/{held.collection.id}", pages_of(session, held.collection)[0].id:
        shown = client.post(f"/pages/{address}/delete", follow_redirects=True).text
        assert "another organiser&#39;s study" in shown
    assert holdings(session) == [held]


def test_a_second_click_finds_the_preview_which_reads_korean_first(client, session, monkeypatch):
    monkeypatch.setattr(ocr, "installed_languages", lambda: ["eng", "kor"])
    send(client, "a.png")
    form = {"upload": TOKEN, "collection": "scans", "languages": ["eng", "kor"]}
    assert len({client.post("/pages/import", data=form).location for _click in range(2)}) == 1
    assert session.get(Job, 1).params.root["options"]["languages"] == ocr.choose_languages(None)
