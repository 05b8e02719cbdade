"""Has the conversation model read free prose for the names of lines and the areas of probes."""

import json
import re

from nwbtui.agents.adviser.excerpts import Page
from nwbtui.agents.adviser.model_use import ONLY_DATA, failure_text
from nwbtui.core.text import printable
from nwbtui.llm.consultation import Consultation
from nwbtui.llm.exchange import ModelFailure, Prompt, Said, object_of
from nwbtui.llm.settings import ModelSetting
from nwbtui.metadata.wiring import is_in_doubt

_MOST_ROWS = 60
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_INSTRUCTIONS = (
    "Read this text on a neurophysiology rig. List each digital line or analog channel whose use it states, and "
    'each probe whose brain area it states. "place" is as in "line 3", "XA0" or "imec0", with the number that the '
    'text gives. "name" is a word or two of the text itself. "quote" is a short piece of the text, copied exactly, '
    f"that holds both. Leave out what is denied, in doubt or about another day. Do not infer. {ONLY_DATA} "
    'Answer in JSON: {"entries": [{"place": ..., "name": ..., "quote": ...}]}.'
)
_TEXT = {"type": "string"}
_SCHEMA = object_of(entries={"type": "array", "items": object_of(place=_TEXT, name=_TEXT, quote=_TEXT)})


def draft_statements(model: ModelSetting, pages: list[Page]) -> tuple[dict[str, str], list[str]]:
    """Statements such as "line 3: reward", each with its evidence, and remarks on those that are not used.

    The caller shows the model's disclosure first, and checks each statement as if the user had typed it.
    """
    text = json.dumps({page.name: page.text for page in pages}, ensure_ascii=False)
    try:
        reply = json.loads(
            Consultation(model).ask(Prompt(_INSTRUCTIONS, [Said("user", text)], schema=_SCHEMA)).text
        )
        if not isinstance(rows := reply.get("entries") if isinstance(reply, dict) else None, list):
            raise ModelFailure("its reply was not a list of entries")
    except ModelFailure as failure:
        return {}, [failure_text(model, failure)]
    statements, remarks = {}, []
    for row in (each for each in rows[:_MOST_ROWS] if isinstance(each, dict)):
        place, name, quote = (
            " ".join(printable(row.get(key) or "").split()) for key in ("place", "name", "quote")
        )
        page = next((each for each in pages if quote and quote in " ".join(each.text.split())), None)
        if fault := _fault(place, name, quote, page):
            remarks.append(f'The model\'s "{place[:40]}: {name[:60]}" is not used: {fault}.')
        elif page:
            statements[f"{place}: {name}"] = f'the model {model.name} read in {page.name}: "{quote[:200]}"'
    return statements, remarks


def _fault(place: str, name: str, quote: str, page: Page | None) -> str:
    if not page:
        return "its quote is not in the text"
    words = re.findall(r"\d+|[^\W\d_]+", quote.casefold())
    words += [str(number) for number, word in enumerate(_NUMBERS) if word in words]
    words += [each.lstrip("0") or "0" for each in words if each.isdigit()]
    needed = [
        *re.findall(r"\d+|[^\W\d_]+", name.casefold()),
        *re.findall(r"\d+|(?<=probe)\w$", place.casefold()),
    ]
    if not name or re.search("[:;,]", place + name) or not all(each in words for each in needed):
        return "its quote does not hold both the place and the name"
    flat = " ".join(page.text.split())
    before, _, after = flat.partition(quote)
    sentence = (
        re.split(r"[.!?] ", before)[-1][-200:]
        + quote
        + re.split(r"(?<=[.!?]) ", f"{quote[-1]}{after}")[0][1:200]
    )
    return "its sentence denies it, or leaves it in doubt" if is_in_doubt(sentence) else ""
