"""Online look-ups of ontology terms and publications. Nothing here runs unless the user asks for it."""

import html
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlencode
from urllib.request import Request, urlopen

from nwbtui import __version__
from nwbtui.core.errors import FAILED, NwbtuiError, cause_of
from nwbtui.core.public_json import Shape
from nwbtui.core.text import printable, size_text

SECONDS = 8.0
MOST_BYTES = 5_000_000
MOST_ROWS = 1000


class Service(NamedTuple):
    name: str
    variable: str
    address: str


OLS = Service("The Ontology Lookup Service", "NWBTUI_OLS_URL", "https://www.ebi.ac.uk/ols4")
CROSSREF = Service("Crossref", "NWBTUI_CROSSREF_URL", "https://api.crossref.org")
PUBMED = Service("PubMed", "NWBTUI_PUBMED_URL", "https://eutils.ncbi.nlm.nih.gov/entrez/eutils")


class Term(Shape):
    id: str
    label: str
    ontology: str
    iri: str


class Terms(Shape):
    total: int
    page: int
    next_page: int | None
    terms: list[Term]


class Publication(Shape):
    """`doi` is in the form that `related_publications` takes. Some PubMed records have none."""

    title: str
    doi: str | None
    pmid: str | None = None


def search_terms(text: str, ontology: str | None = None, *, page: int = 1, rows: int = 10) -> Terms:
    """One page of matches. `ontology` is an OLS id such as uberon or ncbitaxon."""
    if not text.strip() or page < 1 or not 1 <= rows <= MOST_ROWS:
        message = f"A search needs some text, a page from 1 up, and 1 to {MOST_ROWS} rows."
        raise NwbtuiError("usage", message, ['Try `nwbtui lookup term "visual cortex"`.'])
    start = (page - 1) * rows
    query = {"q": _line(text), "type": "class", "rows": rows, "start": start}
    if ontology:
        query["ontology"] = _line(ontology).lower()
    with _understood(OLS):
        found = _fetch(OLS, f"api/search?{urlencode(query)}")["response"]
        terms = [
            Term(
                id=_line(each.get("obo_id") or each.get("short_form") or each["iri"]),
                label=_line(each.get("label", "")),
                ontology=_line(each.get("ontology_name", "")),
                iri=_line(each["iri"]),
            )
            for each in found["docs"][:rows]
        ]
        total = int(found["numFound"])
    more = bool(terms) and start + rows < total
    return Terms(total=total, page=page, next_page=page + 1 if more else None, terms=terms)


def find_publication(text: str) -> Publication:
    """By a DOI or a PubMed id, bare or as a link."""
    text = _line(text)
    link = r"(?:https?://)?(?:pubmed\.ncbi\.nlm\.nih\.gov|www\.ncbi\.nlm\.nih\.gov/pubmed)/"
    if pmid := re.fullmatch(rf"(?i)(?:pmid:? ?|{link})?([1-9][0-9]{{0,9}})/?", text):
        publication = _from_pubmed(pmid[1])
    elif doi := re.fullmatch(
        r"(?i)(?:doi:? ?|((?:https?://)?(?:dx\.|www\.)?doi\.org/))?(10\.\d{4,9}/\S+)", text
    ):
        publication = _from_crossref(unquote(doi[2]) if doi[1] else doi[2])
    else:
        remedy = "Give it like this: 10.7554/eLife.78362 or 36193886."
        raise NwbtuiError("bad_value", f'"{text[:80]}" is neither a DOI nor a PubMed id.', [remedy])
    if publication is None:
        remedies = [
            "Check it for a typing mistake.",
            "Crossref lacks most DOIs of data sets, which may be right.",
        ]
        service = PUBMED if pmid else CROSSREF
        raise NwbtuiError("not_found", f"{service.name} does not know {text}.", remedies[: 1 if pmid else 2])
    return publication


def _from_crossref(doi: str) -> Publication | None:
    with _understood(CROSSREF):
        reply = _fetch(CROSSREF, f"works/{quote(doi, safe='')}", may_be_absent=True)
        if reply is None:
            return None
        work = reply["message"]
        return Publication(title=_title(" ".join(work.get("title", [])[:1])), doi=f"doi:{_line(work['DOI'])}")


def _from_pubmed(pmid: str) -> Publication | None:
    with _understood(PUBMED):
        reply = _fetch(PUBMED, f"esummary.fcgi?db=pubmed&retmode=json&tool=nwbtui&id={pmid}")
        record = reply["result"].get(pmid)
        if not record or "error" in record:
            return None
        ids = record.get("articleids", [])
        dois = (f"doi:{_line(each['value'])}" for each in ids if each["idtype"] == "doi")
        return Publication(title=_title(record["title"]), doi=next(dois, None), pmid=pmid)


def _fetch(service: Service, path: str, may_be_absent: bool = False) -> Any:
    address = os.environ.get(service.variable) or service.address
    if not re.match(r"https?://[^/\s]+", address):
        remedy = f"Unset it, or give an address such as {service.address}."
        raise NwbtuiError("bad_settings", f"{service.variable} is not a web address.", [remedy])
    headers = {"Accept": "application/json", "User-Agent": f"nwbtui/{__version__}"}
    deadline, content = time.monotonic() + SECONDS, bytearray()
    try:
        with urlopen(Request(f"{address.rstrip('/')}/{path}", headers=headers), timeout=SECONDS) as reply:
            while piece := reply.read1(1 << 16):
                content += piece
                if len(content) > MOST_BYTES:
                    raise _failed(service, f"sent more than {size_text(MOST_BYTES)}")
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
    except HTTPError as error:
        error.close()
        if error.code == 404 and may_be_absent:
            return None
        raise _failed(service, f"answered with HTTP status {error.code}") from None
    except (OSError, HTTPException) as error:
        reason = getattr(error, "reason", error)
        cause = cause_of(reason if isinstance(reason, BaseException) else error)
        remedies = ["Check the network, or try again later.", "Converting needs no network."]
        raise NwbtuiError(
            "no_network", f"{service.name} cannot be reached: {cause}.", remedies, FAILED
        ) from None
    return json.loads(content)


@contextmanager
def _understood(service: Service) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise _failed(service, "sent a reply that nwbtui cannot read") from None


def _failed(service: Service, what: str) -> NwbtuiError:
    remedies = ["Try again later.", f"If {service.variable} is set, check that address."]
    return NwbtuiError("lookup_failed", f"{service.name} {what}.", remedies, FAILED)


def _title(text: str) -> str:
    return _line(re.sub(r"</?[a-zA-Z][^<>]*>", "", html.unescape(text)))


def _line(text: str) -> str:
    return printable(" ".join(text.split()))
