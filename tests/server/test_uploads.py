"""Uploads that share a name stay apart."""

import io
import uuid

from PIL import Image

from tests.clones.sign_in_pages import clone, sign_in

RECIPE = "<h1>Rye bread</h1><p>" + "Knead the dough, and let it rise overnight. " * 20


def sent(client, route, files):
    folder = uuid.uuid4().hex
    for path, body in files.items():
        client.put(f"/api/folders/{folder}", params={"path": path}, content=body).raise_for_status()
    return client.finished(client.post(f"/api/{route}", json={"folder": folder}))


def plain(color):
    file = io.BytesIO()
    Image.new("RGB", (1280, 1000), color).save(file, "PNG")
    return file.getvalue()


def test_two_pages_of_one_name_are_both_protected_and_go_by_a_prefix(serve, tmp_path):
    client = serve(tmp_path / "index", allow_write=True)
    for html in (sign_in(8), RECIPE, RECIPE):
        sent(client, "pages", {"index.html": html})
    assert client.json("listing")["total"] == 2
    assert sent(client, "match", {"a.html": clone(8)})["result"][0]["status"] == "imitation"
    job = client.finished(client.delete("/api/pages", params={"url_prefix": "upload:"}))
    assert len(job["result"]) == 2


def test_two_suspects_of_one_name_have_a_mark_each(writer):
    def jobs():
        for html in (f"{RECIPE}<!--a-->", f"{RECIPE}<!--b-->"):
            yield sent(writer, "match", {"index.html": html})["id"]
            given = {"pages": [{"html": html, "url": "https://kit.test/"}]}
            yield writer.finished(writer.post("/api/match", json=given))["id"]

    for job in list(jobs())[:2]:
        writer.put(f"/api/match/{job}/marks/0", json={"mark": "wrong"}).raise_for_status()
    marks = [writer.json(f"match/{job}/verdicts")[0]["mark"] for job in jobs()]
    assert marks == ["wrong", "wrong", None, None]


def test_two_screenshots_of_one_name_have_an_id_each(client):
    rows = [
        client.post("/api/uploads/file?name=shot.png", content=plain(color)).json()
        for color in ("red", "blue")
    ]
    shown = [client.get(f"/api/pages/{row['id']}/screenshot").content for row in rows]
    assert rows[0]["url"] != rows[1]["url"]
    assert [Image.open(io.BytesIO(jpeg)).getpixel((9, 9))[0] > 200 for jpeg in shown] == [
        True,
        False,
    ]


def test_an_uploaded_picture_is_a_suspect_unless_a_page_uses_it(client):
    files = dict.fromkeys(("logo.png", "shot.png", "more/shot.png"), plain("red"))
    job = sent(client, "match", {"p.html": f"{RECIPE}<img src=logo.png>", **files})
    names = [row["url"].partition("/")[2] for row in job["result"]]
    assert (names, job["warnings"]) == (["p.html", "more/shot.png", "shot.png"], [])
