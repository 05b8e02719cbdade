"""The public interface as plain lines. `python -m tests.promises.interface` adds the new ones to promised.txt.

A line says one thing that a script may rely on, so an addition makes new lines and leaves the old ones true.
"""

import asyncio
import inspect
import json
import re
import tempfile
from contextlib import closing
from pathlib import Path

import click

import nwbtui
from nwbtui.cli import main
from nwbtui.core import errors, public_json
from nwbtui.core.board import Message, Task
from nwbtui.core.library import Entry
from nwbtui.core.settings import Settings
from nwbtui.core.work import Incident
from nwbtui.metadata.online import Publication, Terms
from nwbtui.server import mcp, rest
from nwbtui.server.service import Service
from nwbtui.sessions.roots import Roots
from tests.promises.in_process import document, working_in
from tests.promises.saving import NWB, RECORDING, RELEASES, restore

PROMISED = Path(__file__).with_name("promised.txt")
PUBLIC = {name: getattr(nwbtui, name) for name in nwbtui.__all__}
SHAPES = {
    shape.__name__: shape
    for shape in (*PUBLIC.values(), Entry, Incident, Message, Publication, Task, Terms)
    if hasattr(shape, "model_fields")
}
# Text on one machine and null on another.
VARYING = ("install_command", "remedy")
KINDS = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


def promised():
    return set(PROMISED.read_text("utf-8").splitlines()) if PROMISED.exists() else set()


def offered(root):
    """Every line that is true now. `root` is an empty folder to work in."""
    restore(RELEASES[-1], root)
    with working_in(root) as patch, closing(Service(Roots([root], root / "nwb"), use_model=False)) as service:
        patch.setattr(rest, "serve", lambda app, listener: None)
        parts = (_api(), _commands(), _shapes(), _printed(), _rest(service), asyncio.run(_mcp(service)))
        return {line for part in parts for line in part}


def commands(group=main.nwbtui, prefix=""):
    """Each command that does work, by the words that name it."""
    for name, each in group.commands.items():
        if isinstance(each, click.Group):
            yield from commands(each, f"{prefix}{name} ")
        else:
            yield prefix + name, each


def _api():
    def plain(annotation):
        return re.sub(r"\b(?:\w+\.)+", "", inspect.formatannotation(annotation))

    for name, each in PUBLIC.items():
        yield f"api {name}"
        if inspect.isfunction(each):
            signature = inspect.signature(each)
            parameters = signature.parameters.values()
            yield f"api {name} returns {plain(signature.return_annotation)}"
            yield _needs(f"api {name}", (one.name for one in parameters if one.default is one.empty))
            for place, one in enumerate(parameters, 1):
                default = "" if one.default is one.empty else f" = {one.default!r}"
                where = "" if one.kind == one.KEYWORD_ONLY else f", in place {place}"
                yield f"api {name} takes {one.name}: {plain(one.annotation)}{default}{where}"
    yield f"api NwbtuiError.failure: {type(nwbtui.NwbtuiError('code', 'message', []).failure).__name__}"
    yield f"api Result.exit_status: {type(nwbtui.Result.exit_status).__name__}"


def _commands():
    for name, command in [("nwbtui", main.nwbtui), *commands()]:
        subject = f"command {name}"
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        labels = {each: [f"argument {place}"] for place, each in enumerate(arguments, 1)}
        labels |= {each: each.opts for each in command.params if each not in labels}
        yield _needs(subject, (labels[each][-1] for each in command.params if each.required))
        for each, names in labels.items():
            many = each.multiple or each.nargs < 0
            takes = "no value" if getattr(each, "is_flag", False) else "many values" if many else "a value"
            for label in names:
                yield f"{subject} {label} takes {takes}"
                yield from (f"{subject} {label} may be {one}" for one in getattr(each.type, "choices", ()))
    for name in ("FAILED", "UNUSABLE", "NEEDS_A_PERSON", "INTERRUPTED"):
        yield f"exit {getattr(errors, name)} is {name}"
    yield from (f"field {name}" for name in public_json.FIELDS)
    yield from (f"field {name} is always present" for name in public_json.CORE_FIELDS)
    yield from (f"format {row['format']}" for row in document("formats")["formats"])
    yield from (f"key {row['id']}" for row in document("keys")["keys"])


def _shapes():
    for name, shape in SHAPES.items():
        schema = shape.model_json_schema(mode="serialization")
        yield from _described(f"json {name}", schema, schema)
    schema = Settings.model_json_schema()
    yield from _described("settings ", schema, schema, given=True)


def _printed():
    """What each command prints with --json, where its own code puts the document together."""
    (session,) = document("sessions")["sessions"]
    Path("sheet.csv").write_text("folder,weight\nday1,20 g\nday9,21 g\n", "utf-8")
    Path("rig/trials.csv").write_text("start_time,stop_time\n0,0.05\n", "utf-8")
    examples = {
        "convert": ["convert", RECORDING],
        "scan": ["scan", "rig"],
        "formats": ["formats"],
        "notes": ["notes", f"{RECORDING}/notes.md"],
        "verify": ["verify", NWB],
        "validate": ["validate", NWB],
        "fix": ["fix", NWB, "--set", "age=P61", "--history"],
        "report": ["report", NWB],
        "dandiset": ["dandiset", NWB, "-o", "dandiset", "--dandiset", "000123"],
        "batch": ["batch", "rig", "--sheet", "sheet.csv", "--dry-run"],
        "sessions": ["sessions"],
        "sessions history": ["sessions", "history", session["session_id"]],
        "incidents": ["incidents"],
        "doctor": ["doctor"],
        "keys": ["keys"],
        "completion": ["completion", "bash"],
        "serve": ["serve", "--port", "0"],
        "library list": ["library", "list"],
        "library search": ["library", "search", "007"],
        "library set": ["library", "set", "subject", "m12", "species=mouse"],
        "library remove": ["library", "remove", "subject", "m12"],
        "library export": ["library", "export", "again.yaml"],
        "library import": ["library", "import", "again.yaml"],
    }
    for name, arguments in examples.items():
        yield from _seen(f"prints {name} ", document(*arguments))
    yield from _seen("prints fix of many ", document("fix", NWB, "gone.nwb", "--history", status=2))
    yield from _seen("prints any failure ", document("scan", "gone", status=2))


def _rest(service):
    api = rest.build(service, "token", 3000)._app.openapi()
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            subject = f"rest {method.upper()} {re.sub(r'{.*?}', '{}', path)}"
            query = [each for each in route.get("parameters", ()) if each["in"] != "path"]
            yield _needs(subject, (each["name"] for each in query if each["required"]))
            yield from (f"{subject} takes the {each['in']} {each['name']}" for each in query)
            for body in route.get("requestBody", {}).get("content", {}).values():
                yield from _described(f"{subject} takes ", body["schema"], api, given=True)
            for status, reply in route["responses"].items():
                if status.startswith("2") or path == "/health":
                    for kind, body in reply.get("content", {}).items():
                        yield f"{subject} answers {status} with {kind}"
                        yield from _described(f"{subject} gives {status} ", body.get("schema", {}), api)


async def _mcp(service):
    server, lines = mcp.build(service), []
    for tool in await server.list_tools():
        lines += _described(f"mcp tool {tool.name} takes ", tool.input_schema, tool.input_schema, given=True)
        lines += _described(f"mcp tool {tool.name} gives ", tool.output_schema, tool.output_schema)
    lines += (f"mcp resource {each.uri}" for each in await server.list_resources())
    lines += (f"mcp resource {each.uri_template}" for each in await server.list_resource_templates())
    for prompt in await server.list_prompts():
        lines += (f"mcp prompt {prompt.name} takes {each.name}" for each in prompt.arguments)
    return lines


def _needs(subject, names):
    """One line for them all, since one more that is needed would break a script."""
    return f"{subject} needs {', '.join(sorted(names)) or 'nothing'}"


def _described(path, schema, whole, given=False):
    """A JSON Schema's keys and types. What is `given` may come to take more types; a reply may not."""
    kinds = []
    for option in schema.get("anyOf", [schema]):
        if reference := option.get("$ref"):
            option = whole
            for step in reference.split("/")[1:]:
                option = option[step]
            if option.get("title") in SHAPES:
                kinds.append(option["title"])
                continue
        kinds.append(option.get("type", "any"))
        choices = option.get("enum", [option["const"]] if "const" in option else [])
        yield from (f"{path} may be {json.dumps(each)}" for each in choices)
        if given and "properties" in option:
            yield _needs(path.rstrip(), option.get("required", ()))
        inner = {f".{key}": each for key, each in option.get("properties", {}).items()}
        inner |= {"[]": option.get("items"), ".*": option.get("additionalProperties")}
        for step, each in inner.items():
            if isinstance(each, dict):
                yield from _described(path + step, each, whole, given)
    yield from (f"{path.rstrip()}: {kind}" for kind in (kinds if given else [" or ".join(sorted(kinds))]))


def _seen(path, value):
    """A document's keys and types. An object with all the keys of a shape is named, and not spelt out."""
    if path.endswith(VARYING):
        yield path
    elif isinstance(value, dict):
        fitting = {name: keys for name, shape in SHAPES.items() if (keys := _keys(shape)) <= set(value)}
        name = max(fitting, key=lambda name: len(fitting[name]), default="object")
        yield f"{path.rstrip()}: {name}"
        for key in set(value) - fitting.get(name, set()):
            yield from _seen(f"{path}.{'*' if path.endswith('.metadata') else key}", value[key])
    elif value is not None:
        yield f"{path}: {KINDS[type(value)]}"
        for each in value if isinstance(value, list) else ():
            yield from _seen(f"{path}[]", each)


def _keys(shape):
    return {name for name, field in shape.model_fields.items() if not field.exclude_if}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        now, before = offered(Path(scratch).resolve()), promised()
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(now | before)), "utf-8")
    print(
        f"Added {len(now - before):,} lines.", *(f"Broken: {line}" for line in sorted(before - now)), sep="\n"
    )
