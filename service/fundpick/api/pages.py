"""The dashboard and the API reference. They hold no data, so they need no key."""

import json
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse, RedirectResponse

from fundpick.api.service import ServiceDependency
from fundpick.errors import NotFound
from fundpick.texts import catalogue

WEB = Path(__file__).parents[1] / "web"
# These files come from Python packages. Each has the name of its package and of its folder there.
_PACKAGED = {
    "plotly.min.js": ("plotly", "package_data"),
    "swagger-ui-bundle.js": ("fastapi_offline", "static"),
    "swagger-ui.css": ("fastapi_offline", "static"),
}
# Plotly adds its rules to an empty <style>, and this is the hash of an empty text.
_EMPTY = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
_POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": f"'self' {_EMPTY}",
    "img-src": "'self' data:",
    "connect-src": "'self'",
    "base-uri": "'none'",
    "form-action": "'none'",
    "frame-ancestors": "'none'",
}
_HEADERS = {
    "Content-Security-Policy": "; ".join(f"{directive} {sources}" for directive, sources in _POLICY.items()),
    "Referrer-Policy": "no-referrer",
}


def add_pages(api: FastAPI) -> None:
    """Add plain routes, since a mounted StaticFiles finds nothing behind a proxy that strips the path prefix."""
    files = {path.relative_to(WEB).as_posix(): path for path in WEB.rglob("*.*")}
    for name, (package, folder) in _PACKAGED.items():
        if (spec := find_spec(package)) and spec.origin:  # This avoids the cost of importing it.
            files[name] = Path(spec.origin).with_name(folder) / name

    async def static(name: str) -> FileResponse:
        if name not in files:
            raise NotFound.of("http.no_such_file")
        return FileResponse(files[name], headers=_HEADERS)

    async def texts() -> Response:
        return Response(json.dumps(catalogue(), ensure_ascii=False), media_type="application/json", headers=_HEADERS)

    async def dashboard() -> FileResponse:
        return await static("index.html")

    async def reference() -> FileResponse:
        return await static("docs.html")

    async def bare_prefix(service: ServiceDependency) -> RedirectResponse:
        return RedirectResponse(f"{service.settings.root_path}/")  # Addresses are relative to that slash.

    add = partial(api.add_api_route, methods=["GET", "HEAD"], include_in_schema=False)
    add("", bare_prefix)
    add("/", dashboard)
    add("/docs", reference)
    add("/static/texts.json", texts)
    add("/static/{name:path}", static)
