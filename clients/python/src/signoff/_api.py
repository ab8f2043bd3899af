"""Requests to the server, and their retries."""

import http.client
import logging
import random
import re
import ssl
import threading
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from . import _json
from ._call import Call
from ._errors import ApiError, Unavailable

log = logging.getLogger("signoff")

REQUEST_TIMEOUT = 30.0
_FIRST_BACKOFF = 0.1
_MAX_BACKOFF = 5.0
_MAX_RETRY_AFTER = 60.0


class _Transient(Unavailable):
    retry_after = 0.0


def call_path(call_id: str, step: str = "") -> str:
    return "/v1/calls/" + quote(call_id, safe="") + (step and "/" + step)


class Api:
    """Speaks to one server. It uses http.client, which takes the token to no redirect and no proxy."""

    def __init__(self, url: str, token: str, retry_for: float) -> None:
        self._address = urlsplit(url)
        if self._address.scheme not in ("http", "https") or not self._address.hostname:
            raise ValueError("signoff's URL must look like http://127.0.0.1:7470; check SIGNOFF_URL")
        if "@" in self._address.netloc or self._address.query:
            raise ValueError("signoff's URL cannot have a user or a query; give the token as SIGNOFF_TOKEN")
        self._token = token.strip()
        if not re.fullmatch(r"[!-~]*", self._token):
            raise ValueError("signoff's token has a character that no token has; check SIGNOFF_TOKEN")
        self._tls = ssl.create_default_context() if self._address.scheme == "https" else None
        self.url = url.rstrip("/")
        self.retry_for = retry_for

    def redact(self, text: str) -> str:
        return text.replace(self._token, "[redacted]") if self._token else text

    def request(
        self,
        path: str,
        body: dict[str, Any] | None = None,
        *,
        key: str | None = None,
        retry_for: float | None = None,
        timeout: float = REQUEST_TIMEOUT,
        stop: threading.Event | None = None,
    ) -> dict[str, Any]:
        """POSTs the body, or GETs if there is none. The request must be safe to repeat."""
        give_up = time.monotonic() + (self.retry_for if retry_for is None else retry_for)
        stop = stop or threading.Event()
        backoff = _FIRST_BACKOFF
        while True:
            try:
                return self._exchange(path, body, key, timeout)
            except _Transient as error:
                left = give_up - time.monotonic()
                if backoff == _FIRST_BACKOFF and left > 0:
                    log.warning("%s; trying again", error)
                pause = max(backoff * random.uniform(0.5, 1), error.retry_after)
                if left <= 0 or stop.wait(min(pause, left)):
                    raise Unavailable(str(error), error.status) from None
            backoff = min(2 * backoff, _MAX_BACKOFF)

    def call(self, path: str, body: dict[str, Any] | None = None, **options: Any) -> Call:
        """Makes a request whose answer is a call."""
        answer = self.request(path, body, **options)
        if not {"id", "tool", "state"} <= answer.keys():
            raise self._not_signoff()
        return Call.from_json(answer)

    def list_calls(self, **filters: str) -> Iterator[Call]:
        while True:
            page = self.request("/v1/calls?" + urlencode(filters))
            yield from map(Call.from_json, page["items"])
            if not page["next"]:
                return
            filters["after"] = page["next"]

    def _exchange(
        self, path: str, body: dict[str, Any] | None, key: str | None, timeout: float
    ) -> dict[str, Any]:
        if not self._token:
            raise ApiError(
                "there is no token; set SIGNOFF_TOKEN from `signoff token create NAME --role agent`"
            )
        headers = {"Authorization": "Bearer " + self._token, "Content-Type": "application/json"}
        if key:
            headers["Idempotency-Key"] = key
        content = None if body is None else _json.well_formed(_json.dumps(body)).encode()
        connection = self._connection(timeout)
        try:
            target = self._address.path.rstrip("/") + path
            connection.request("GET" if body is None else "POST", target, content, headers)
            response = connection.getresponse()
            answer = _object_in(response.read())
        except ssl.SSLCertVerificationError as error:
            raise ApiError(f"the certificate of {self.url} is not trusted: {error.verify_message}") from None
        except (OSError, http.client.HTTPException) as error:
            raise _Transient(self.redact(f"signoff does not answer at {self.url}: {error}")) from None
        finally:
            connection.close()
        if response.status >= 300:
            raise self._refusal(response, answer or {})
        if answer is None:
            raise self._not_signoff()
        return answer

    def _connection(self, timeout: float) -> http.client.HTTPConnection:
        if self._tls:
            return http.client.HTTPSConnection(self._address.netloc, timeout=timeout, context=self._tls)
        return http.client.HTTPConnection(self._address.netloc, timeout=timeout)

    def _refusal(self, response: http.client.HTTPResponse, problem: dict[str, Any]) -> ApiError:
        status = response.status
        if status < 400:
            return ApiError(f"{self.url} redirects, which is not followed; give the final address", status)
        message = self.redact(f"signoff answered {status}: {problem.get('detail', response.reason)}")
        if status < 500 and status not in (408, 429):
            return ApiError(message, status)
        error = _Transient(message, status)
        retry_after = response.getheader("Retry-After", "")
        if retry_after.isdecimal():
            error.retry_after = min(float(retry_after), _MAX_RETRY_AFTER)
        return error

    def _not_signoff(self) -> ApiError:
        return ApiError(f"what answers at {self.url} is not signoff; check SIGNOFF_URL")


def _object_in(content: bytes) -> dict[str, Any] | None:
    try:
        value = _json.loads(content)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
