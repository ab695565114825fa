"""The public surface, as subjects with the words that programs may rely on.

At a release, `python -m tests.surface` writes it to tests/data/public-surface.txt.
"""

import dataclasses
import inspect
import os
import re
import runpy
import tempfile
from pathlib import Path

import click

import leaderboard
from leaderboard.cli import main
from leaderboard.services.benchmarks.schema import BenchmarkTable

ROOT = Path(__file__).parent.parent
RELEASED = ROOT / "tests" / "data" / "public-surface.txt"


def released():
    lines = RELEASED.read_text(encoding="utf-8").splitlines()
    return {subject: set(words.split()) for subject, words in (x.split(" |", 1) for x in lines)}


def wsgi_app():
    return runpy.run_module("leaderboard.wsgi")["app"]


def describe(app):
    """The environment must name a site, as `leaderboard.connect()` needs one."""
    surface = {}
    for part in (_commands(main), _pages(app), _api(app), _python(), _benchmark_file(), _listed()):
        for subject, words in part:
            surface.setdefault(subject, set()).update(word.replace(" ", "") for word in words)
    return surface


def _commands(command, path="leaderboard"):
    context, words = click.Context(command), []
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        names = [f"#{arguments.index(each) + 1}"] if each in arguments else each.opts
        words += [*names, *each.secondary_opts]
        words += [f"{names[0]}={choice}" for choice in getattr(each.type, "choices", ())]
        words += [f"{names[0]}..."] * (each.multiple or each.nargs == -1)
        words += [f"!{names[0]}"] * each.required
    yield f"command {path}", words
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from _commands(command.get_command(context, name), f"{path} {name}")


def _pages(app):
    for rule in app.url_map.iter_rules():
        address = re.sub(r"<(\w+)[^>]*>", lambda m: "1" if m[1] == "int" else "x", rule.rule)
        yield f"address {address}", rule.methods - {"HEAD", "OPTIONS"}


def _api(app):
    spec = app.test_client().get("/api/v1/openapi.json").json
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            subject = f"api {method.upper()} {re.sub('{[^}]*}', '*', path)}"
            queries = [each for each in operation.get("parameters", ()) if each["in"] == "query"]
            yield f"{subject} takes", [f"?{each['name']}" for each in queries]
            for body in operation.get("requestBody", {}).get("content", {}).values():
                yield f"{subject} takes", _keys(body["schema"], spec, is_input=True)
            for status, reply in operation["responses"].items():
                if status.startswith("2") and "application/json" in reply.get("content", ()):
                    schema = reply["content"]["application/json"]["schema"]
                    yield f"{subject} gives", [status, *_keys(schema, spec)]


def _keys(schema, root, at="", is_input=False):
    """The paths in a JSON schema, and the choices that an input may hold."""
    if reference := schema.get("$ref"):
        schema = root
        for step in reference.split("/")[1:]:
            schema = schema[step]
    if is_input:
        yield from (f"{at}={choice}" for choice in schema.get("enum", ()))
        yield from (f"!{at}.{key}" for key in schema.get("required", ()))
    for key, inner in schema.get("properties", {}).items():
        yield f"{at}.{key}"
        yield from _keys(inner, root, f"{at}.{key}", is_input)
    inside = [schema.get("items"), schema.get("additionalProperties")]
    inside += schema.get("patternProperties", {}).values()
    for inner in (
        *inside,
        *(s for key in ("anyOf", "oneOf", "allOf") for s in schema.get(key, ())),
    ):
        if isinstance(inner, dict):
            yield from _keys(inner, root, at, is_input)


def _benchmark_file():
    schema = BenchmarkTable.model_json_schema()
    for word in _keys(schema, schema, is_input=True):
        table, key = re.fullmatch(r"!?(.*)\.(\w+(?:=.*)?)", word).groups()
        yield f"benchmark file {table or '.'}", ["!" * word.startswith("!") + key]


def _python():
    for module in (leaderboard, leaderboard.stats):
        for name in module.__all__:
            yield from _object(f"python {module.__name__}.{name}", getattr(module, name))
    with leaderboard.connect() as site:
        yield from _members("python site", type(site))


def _object(subject, thing):
    if not inspect.isclass(thing):
        yield subject, _parameters(thing)
        if dataclasses.is_dataclass(result := inspect.signature(thing).return_annotation):
            yield f"{subject} gives", _attributes(result)
    elif issubclass(thing, Exception):
        yield subject, [each.__name__ for each in thing.__mro__]
    else:
        yield subject, _parameters(thing)
        yield from _members(subject, thing)


def _members(subject, kind):
    yield f"{subject} has", _attributes(kind)
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        if not name.startswith("_"):
            yield f"{subject}.{name}", _parameters(method)


def _attributes(kind):
    names = [*dir(kind), *getattr(kind, "__dataclass_fields__", ())]
    hooks = ("__enter__", "_repr_html_", "_repr_pretty_")
    return [name for name in names if not name.startswith("_") or name in hooks]


def _parameters(function):
    """Keywords beside a `**` may move into it, so test_public_surface.py tries those by calling."""
    parameters = list(inspect.signature(function).parameters.values())
    is_open = any(each.kind is each.VAR_KEYWORD for each in parameters)
    for position, each in enumerate(parameters, 1):
        if each.kind is each.VAR_POSITIONAL:
            yield f"#{position}..."
        elif each.kind is each.POSITIONAL_OR_KEYWORD or not is_open:
            yield f"!{each.name}" if each.default is each.empty else f"{each.name}={each.default!r}"
            yield each.name if each.kind is each.KEYWORD_ONLY else f"#{position}:{each.name}"


def _listed():
    """Other tests hold these two pages to the code."""
    settings, metrics = (
        (ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("settings.md", "metrics.md")
    )
    yield "variables", re.findall(r"^\| `(LEADERBOARD_\w+)`", settings, re.MULTILINE)
    for section in metrics.split("\n## ")[1:]:
        yield f"task {section.split()[0]}", re.findall(r"^\| `(.+?)`", section, re.MULTILINE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["LEADERBOARD_HOME"] = home
        found = describe(wsgi_app())
    lines = (" ".join([subject, "|", *sorted(words)]) for subject, words in sorted(found.items()))
    RELEASED.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
