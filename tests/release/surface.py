"""Lists the public surface, a line for each name that a program may rely on.

After adding to it: python -m tests.release.surface > tests/release/surface.txt
"""

import dataclasses
import inspect
import pkgutil
import tempfile
import typing

import click
import httpx

import websim
from websim.cli.group import websim as root

# What the API's calls return, which programs reach without importing.
RESULTS = (
    "websim.search.clusters.clustering:Cluster",
    "websim.search.clusters.clustering:Clustering",
    "websim.search.clusters.clustering:Member",
    "websim.search.tuning.evaluating:Evaluation",
    "websim.search.game.findings:GameReport",
    "websim.search.game.findings:Round",
    "websim.search.inspection.inspecting:Inspection",
    "websim.search.inspection.wireframes:Wireframe",
    "websim.search.changes.history:Change",
    "websim.search.changes.changes:Changes",
    "websim.search.changes.changes:PageChange",
    "websim.search.changes.difference:Difference",
    "websim.search.changes.difference:Passage",
    "websim.search.duplicates.deduping:Decision",
    "websim.search.inspection.inspecting:MissingRequest",
    "websim.search.parts.finding:FoundPart",
    "websim.search.contents.info:Info",
    "websim.search.contents.records:Record",
    "websim.search.tuning.training:Training",
    "websim.search.tuning.tune:Tuning",
    "websim.search.clones.verdicts:Verdict",
    "websim.indexer.build.report:Outcome",
    "websim.indexer.store.check:Damage",
    "websim.indexer.store.writer:Added",
    "websim.search.engine.recall:Point",
    "websim.search.engine.recall:RecallReport",
    "websim.search.contents.vectors:Vectors",
)


def _arguments(name, function):
    yield f"python {name}()"
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.VAR_KEYWORD and typing.get_args(parameter.annotation):
            (named,) = typing.get_args(parameter.annotation)
            yield from (f"python {name}({key}=)" for key in named.__annotations__)
        elif parameter.name != "self":
            position = f"{place}: " if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else ""
            star = "*" if parameter.kind is parameter.VAR_POSITIONAL else ""
            default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
            yield f"python {name}({position}{star}{parameter.name}{default})"


def _members(kind):
    if dataclasses.is_dataclass(kind):
        names = (field.name for field in dataclasses.fields(kind))
        yield from (f"python {kind.__name__}.{name}" for name in names if name[0] != "_")
    for name, member in vars(kind).items():
        if name[0] != "_" and isinstance(member, property):
            yield f"python {kind.__name__}.{name}"
        elif name[0] != "_" and inspect.isroutine(getattr(kind, name)):
            yield from _arguments(f"{kind.__name__}.{name}", getattr(kind, name))


def python_surface():
    exported = [getattr(websim, name) for name in websim.__all__]
    for name, value in zip(websim.__all__, exported, strict=True):
        if inspect.isfunction(value):
            yield from _arguments(f"websim.{name}", value)
        else:
            yield f"python websim.{name}({', '.join(base.__name__ for base in value.__bases__)})"
    for kind in {*filter(inspect.isclass, exported), *map(pkgutil.resolve_name, RESULTS)}:
        yield from _members(kind)


def cli_surface(command=root, path="websim"):
    yield f"cli {path}"
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            yield f"cli {path} {parameter.name.upper()}"
        for flag in parameter.opts + parameter.secondary_opts:
            if flag.startswith("-"):
                choices = getattr(parameter.type, "choices", ("",))
                yield from (f"cli {path} {flag} {choice}".rstrip() for choice in choices)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from cli_surface(command.get_command(context, name), f"{path} {name}")


def http_surface():
    with tempfile.TemporaryDirectory() as folder:
        websim.Index.open(f"{folder}/index", create=True).close()
        with websim.serve(f"{folder}/index", port=0) as server:
            client = httpx.Client(base_url=server.url, trust_env=False, timeout=60)
            document = client.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"http {method.upper()} {path}"
            yield route
            yield from (f"{route} {given['name']}" for given in operation.get("parameters", ()))
    for name, schema in document["components"]["schemas"].items():
        yield from (f"http {name}.{key}" for key in schema.get("properties", ()))


def surface():
    return sorted({*python_surface(), *cli_surface(), *http_surface()})


if __name__ == "__main__":
    print(*surface(), sep="\n")
