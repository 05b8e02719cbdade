import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from nwbtui.cli.main import run
from nwbtui.core.errors import NwbtuiError
from nwbtui.metadata import online
from nwbtui.metadata.online import find_publication, search_terms

TERMS = [
    {"iri": f"urn:{n}", "obo_id": f"X:{n}", "label": f"area\x1b{n}", "ontology_name": "x"} for n in range(12)
]
RECORDS = {
    "12": {"title": "A &lt;i&gt;title&lt;/i&gt;", "articleids": [{"idtype": "doi", "value": "10.1234/a#b"}]},
    "13": {"title": "An old paper", "articleids": [{"idtype": "pubmed", "value": "13"}]},
    "14": {"error": "cannot get document summary"},
}


class Services(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(address.query).items()}
        self.server.asked.append(query)
        if self.server.fault == "silence":
            self.server.ended.wait()
            return
        status, reply = 200, None
        if address.path == "/api/search":
            docs = TERMS[int(query["start"]) :][: int(query["rows"])]
            reply = {"response": {"numFound": len(TERMS), "docs": docs}}
        elif address.path == "/esummary.fcgi":
            reply = {"result": RECORDS}
        elif address.path == "/works/10.1234%2Fa%23b":
            reply = {"message": {"DOI": "10.1234/a#b", "title": ["A\n <i>title</i>"]}}
        else:
            status = 404
        status, body = self.server.fault or (status, json.dumps(reply).encode())
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Services) as server:
        server.asked, server.fault, server.ended = [], None, threading.Event()
        monkeypatch.setenv("no_proxy", "*")
        for service in (online.OLS, online.CROSSREF, online.PUBMED):
            monkeypatch.setenv(service.variable, f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.ended.set()
        server.shutdown()


def test_terms_come_a_page_at_a_time(server, capsys):
    first = search_terms("a&b cortex", "UBERON")
    assert (first.total, len(first.terms), first.next_page) == (12, 10, 2)
    assert (server.asked[0]["q"], server.asked[0]["ontology"]) == ("a&b cortex", "uberon")
    assert first.terms[0].label == "area\ufffd0"
    assert run(["lookup", "term", "cortex", "--page", "2", "--json"]) == 0
    last = json.loads(capsys.readouterr().out)
    assert ([term["id"] for term in last["terms"]], last["next_page"]) == (["X:10", "X:11"], None)


@pytest.mark.parametrize("text", ["10.1234/a#b", "https://doi.org/10.1234/a%23b", "12", "PMID: 12"])
def test_a_paper_gives_its_title_and_doi(text, capsys):
    assert run(["lookup", "paper", text]) == 0
    assert capsys.readouterr().out == "A title\ndoi:10.1234/a#b\n"


def test_what_is_not_known_is_not_made_up(server):
    with pytest.raises(NwbtuiError, match="neither a DOI nor"):
        find_publication("my paper")
    assert server.asked == []
    assert find_publication("13").doi is None
    for text in ("14", "10.1234/absent"):
        with pytest.raises(NwbtuiError, match="does not know"):
            find_publication(text)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((500, b""), "status 500"),
        ((200, b"<html>"), "cannot read"),
        ((200, b'{"response": {"docs": [1]}, "message": 1, "result": []}'), "cannot read"),
        ((200, b" " * 2000), "more than 1.0 kB"),
        ("silence", "cannot be reached: timed out"),
    ],
    ids=["500", "html", "shape", "size", "silence"],
)
def test_a_bad_reply_is_explained(server, monkeypatch, fault, message):
    server.fault = fault
    monkeypatch.setattr(online, "MOST_BYTES", 1000)
    if fault == "silence":
        monkeypatch.setattr(online, "SECONDS", 0.05)
    for look_up, text in ((search_terms, "x"), (find_publication, "12"), (find_publication, "10.1234/a")):
        with pytest.raises(NwbtuiError, match=message):
            look_up(text)


def test_a_service_that_is_down_is_named(server, capsys):
    server.shutdown()
    server.server_close()
    assert run(["lookup", "paper", "12"]) == 1
    assert "PubMed cannot be reached" in capsys.readouterr().err
