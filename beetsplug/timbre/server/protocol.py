"""Subsonic's requests, answers and errors."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode
from xml.etree import ElementTree

from aiohttp import web

Json = dict[str, Any]

MAX_COUNT = 500  # The most that Navidrome's plugin can be set to ask for.
ROOT = "subsonic-response"
FORM = "application/x-www-form-urlencoded"

_ENVELOPE = {"status": "ok", "version": "1.16.1"}
_NAMESPACE = "http://subsonic.org/restapi"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CALLBACK = re.compile(r"[\w$.]+", re.ASCII)
_IDENTITY = "u", "apiKey"
_CREDENTIALS = *_IDENTITY, "p", "t", "s", "v", "c"


class Code(IntEnum):
    GENERIC = 0
    MISSING_PARAMETER = 10
    WRONG_LOGIN = 40


class SubsonicError(Exception):
    """A failure that the caller is told of. Its message holds no credentials."""

    def __init__(self, message: str, code: int = Code.GENERIC) -> None:
        super().__init__(message)
        self.code = code


class RequestError(SubsonicError):
    """A parameter is missing or wrong."""


@dataclass(frozen=True, repr=False)
class Credentials:
    """What a caller shows the upstream, and whether it keeps that out of the URL."""

    parameters: tuple[tuple[str, str], ...]
    authorization: str | None = None
    by_post: bool = True

    @classmethod
    def of_account(cls, user: str, password: str) -> Self:
        """Every server takes this form of a password. Supysonic takes no salted token."""
        encoded = f"enc:{password.encode().hex()}"
        return cls((("u", user), ("p", encoded), ("v", "1.12.0"), ("c", "beets-timbre")))

    @classmethod
    def of_caller(cls, request: web.Request, parameters: Mapping[str, str]) -> Self:
        shown = tuple((name, parameters[name]) for name in _CREDENTIALS if name in parameters)
        return cls(shown, request.headers.get("Authorization"), request.method == "POST")

    @cached_property
    def form(self) -> str:
        return urlencode(self.parameters)

    @property
    def identity(self) -> tuple[str | None, ...]:
        """Equal for the calls of one user, whatever the app and the salt."""
        return *map(dict(self.parameters).get, _IDENTITY), self.authorization


async def parameters_of(request: web.Request) -> dict[str, str]:
    """Those of the URL and of a posted form. Of two with one name, the first counts."""
    form = await request.read() if request.content_type == FORM else b""
    text = f"{request.rel_url.raw_query_string}&{form.decode(errors='replace')}"
    return dict(reversed(parse_qsl(text)))


def required(parameters: Mapping[str, str], name: str) -> str:
    if not parameters.get(name):
        raise RequestError(f"the parameter {name} is missing", Code.MISSING_PARAMETER)
    return parameters[name]


def count_of(parameters: Mapping[str, str], name: str, default: int) -> int:
    """A number of songs, at most MAX_COUNT."""
    text = parameters.get(name) or str(default)
    if not re.fullmatch("[0-9]{1,30}", text):
        raise RequestError(f"the parameter {name} must be a whole number, 0 or more")
    return min(int(text), MAX_COUNT)


def objects(parent: Any, name: str) -> list[Json]:
    """The objects that have an id in a list of an answer. Old servers send a lone one bare."""
    found = parent.get(name) if isinstance(parent, dict) else None
    listed = found if isinstance(found, list) else [found]
    return [one for one in listed if isinstance(one, dict) and "id" in one]


def failure(parameters: Mapping[str, str], error: SubsonicError) -> web.Response:
    details = {"code": int(error.code), "message": str(error)}
    return answer(parameters, {"status": "failed", "error": details})


def answer(parameters: Mapping[str, str], content: Json) -> web.Response:
    """The content as XML, or in the form that the parameter `f` asks for."""
    content = _ENVELOPE | content
    form, callback = parameters.get("f"), parameters.get("callback", "")
    if form == "jsonp" and _CALLBACK.fullmatch(callback):
        text, kind = f"{callback}({json.dumps({ROOT: content})})", "application/javascript"
    elif form in ("json", "jsonp"):
        text, kind = json.dumps({ROOT: content}), "application/json"
    else:
        root = _element(ROOT, {"xmlns": _NAMESPACE, **content})
        xml = ElementTree.tostring(root, "unicode", xml_declaration=True)
        text, kind = _NOT_IN_XML.sub("", xml), "text/xml"
    # Players that run in a browser need the header, which Subsonic servers send too.
    return web.Response(text=text, content_type=kind, headers={"Access-Control-Allow-Origin": "*"})


def _element(name: str, content: Any) -> ElementTree.Element:
    """In Subsonic's XML an object's plain values are attributes, and a list repeats an element."""
    element = ElementTree.Element(name)
    if not isinstance(content, dict):
        element.text = _text(content)
        return element
    for key, value in content.items():
        if isinstance(value, list):
            element.extend([_element(key, member) for member in value])
        elif isinstance(value, dict):
            element.append(_element(key, value))
        elif value is not None:
            element.set(key, _text(value))
    return element


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
