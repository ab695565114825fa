"""The JSON API. It knows bearer tokens and ignores cookies, so it needs no CSRF token."""

from typing import Any

from apiflask import APIFlask

from leaderboard.web.api import analyses, routes, schemas
from leaderboard.web.context import API_PREFIX

_REFUSALS = {
    "401": "The token is unknown, or one is needed",
    "403": "Not a member, closed, or sealed",
    "409": "The request contradicts what is stored",
    "503": "The server is busy, or its disk or database failed. It is safe to try again",
}
_REFUSALS_OF_FILES = {
    "413": "The file is too large",
    "429": "The team's quota is spent, or it sent too many checks and refused files",
}


def register_api(app: APIFlask) -> None:
    for blueprint in (
        routes.benchmark_routes,
        routes.submission_routes,
        routes.file_routes,
        analyses.analysis_routes(),
    ):
        app.extensions["csrf"].exempt(blueprint)
        app.register_blueprint(blueprint, url_prefix=API_PREFIX)
    app.config.update(
        OPENAPI_VERSION="3.1.0",
        SECURITY_SCHEMES={"token": {"type": "http", "scheme": "bearer"}},
        HTTP_ERROR_SCHEMA=schemas.ERROR,
        VALIDATION_ERROR_SCHEMA=schemas.ERROR,
        VALIDATION_ERROR_DESCRIPTION="A field or the file cannot be used",
        AUTO_OPERATION_ID=True,
        # APIFlask would keep the host name of whoever asked first, and tell it to everyone.
        AUTO_SERVERS=False,
    )
    app.spec_processor(_complete_description)
    # Keys keep the order that the commands print them in.
    app.json.sort_keys = False  # type: ignore[attr-defined]


def _complete_description(spec: Any) -> Any:
    """Add what holds for every route."""
    analyses.describe_parameters(spec)
    # Relative to the description itself, so it is right under any host and prefix.
    spec["servers"] = [{"url": "../.."}]
    spec["security"] = [{"token": []}, {}]
    error = {"application/json": {"schema": {"$ref": "#/components/schemas/HTTPError"}}}
    for path in spec["paths"].values():
        if "get" in path:
            path["get"]["responses"]["304"] = {"description": "If-None-Match has the current ETag"}
        for operation in path.values():
            takes_file = "UploadForm" in str(operation.get("requestBody"))
            refusals = _REFUSALS | (_REFUSALS_OF_FILES if takes_file else {})
            for status, description in refusals.items():
                operation["responses"][status] = {"description": description, "content": error}
    spec["paths"][f"{API_PREFIX}/openapi.json"] = {
        "get": {"summary": "This description", "responses": {"200": {"description": "OpenAPI"}}}
    }
    return spec
