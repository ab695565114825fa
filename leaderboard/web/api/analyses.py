"""A route for each analysis."""

from collections.abc import Callable
from functools import cache
from typing import Any, get_type_hints

from apiflask import APIBlueprint
from flask import Response, jsonify, request
from pydantic import RootModel

from leaderboard.errors import InputError
from leaderboard.services.analyses import all_analyses
from leaderboard.services.analyses.base import Analysis
from leaderboard.services.core.address import Address
from leaderboard.web.context import API_PREFIX, current_database, current_viewer

_DATASET = {"type": "string", "description": "Default: the first; for runs, all of them."}


def analysis_routes() -> APIBlueprint:
    blueprint = APIBlueprint("api_analyses", __name__, tag="Analyses")
    for analysis in all_analyses():
        view = blueprint.output(_reply(analysis.name, analysis.function))(_view(analysis))
        view = blueprint.doc(analysis.summary, responses={422: "A parameter cannot be used"})(view)
        blueprint.get(f"/benchmarks/<benchmark>/analyses/{analysis.name}", endpoint=analysis.name)(
            view
        )
    return blueprint


@cache
def _reply(name: str, function: Callable[..., Any]) -> type:
    result = get_type_hints(function).get("return", dict[str, Any])
    return type(f"{name.title()}Reply", (RootModel[result],), {})  # type: ignore[valid-type]


def _view(analysis: Analysis[Any, Any]) -> Callable[..., Any]:
    def view(benchmark: str) -> Response:
        query = request.args.to_dict(flat=False)
        dataset, *more = query.pop("dataset", [""])
        if more:
            raise InputError(f"dataset is given {len(more) + 1} times. Give it once.")
        address = Address(benchmark, dataset or None)
        parameters = analysis.parameters.from_query(query)
        return jsonify(analysis.run(current_database(), current_viewer(), address, parameters))

    return view


def describe_parameters(spec: Any) -> None:
    """APIFlask would read only the first value of a key that repeats, so it is not given them."""
    for analysis in all_analyses():
        fields = analysis.parameters.model_json_schema()["properties"]
        schemas = {} if analysis.of_benchmark else {"dataset": _DATASET}
        for each in analysis.parameters.listed():
            schema = {
                k: v for k, v in fields[each.key].items() if k not in ("metavar", "positional")
            }
            if schema.get("type") == "object":
                schema = {
                    "type": "array",
                    "items": {"type": "string"},
                    "description": schema["description"],
                }
            schemas[each.key] = schema
        path = spec["paths"][f"{API_PREFIX}/benchmarks/{{benchmark}}/analyses/{analysis.name}"]
        path["get"]["parameters"] += [
            {"in": "query", "name": key, "required": key in analysis.required, "schema": schema}
            for key, schema in schemas.items()
        ]
