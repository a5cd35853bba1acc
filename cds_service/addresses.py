"""Judge URLs, by the same parser that will make the request, so that both see the same host."""

import ipaddress
from urllib.parse import unquote

from urllib3.util import Url, parse_url


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


def parse_address(address: str) -> Url | None:
    """None for anything but a plain http or https URL."""
    try:
        url = parse_url(address)
    except ValueError:
        return None
    is_plain = url.scheme in {"http", "https"} and url.host and not url.auth and "\\" not in address
    segments = (segment.partition(";")[0] for segment in unquote(url.path or "").replace("\\", "/").split("/"))
    return url if is_plain and ".." not in segments else None


def is_within(address: str, base: Url) -> bool:
    """The same origin is not enough: one host may serve several tenants."""
    url = parse_address(address)
    return url is not None and _origin(url) == _origin(base) and f"{url.path or ''}/".startswith(f"{_path(base)}/")


def is_same(one: Url, other: Url) -> bool:
    return (_origin(one), _path(one)) == (_origin(other), _path(other))


def checked_address(address: str) -> str:
    url = parse_address(address)
    if url is None or not (url.scheme == "https" or is_loopback(url.host)):
        raise ValueError("must be an https address, or http on loopback")
    return address


def checked_origin(origin: str) -> str:
    url = parse_url(checked_address(origin))
    if _path(url) or url.query or "*" in origin:
        raise ValueError("must be one origin with no path, such as https://ehr.example.org")
    return origin_of(origin)


def origin_of(address: str) -> str:
    return parse_url(address)._replace(path=None, query=None, fragment=None).url


def _origin(url: Url) -> tuple[object, ...]:
    return url.scheme, url.host, url.port or (443 if url.scheme == "https" else 80)


def _path(url: Url) -> str:
    return (url.path or "").rstrip("/")
