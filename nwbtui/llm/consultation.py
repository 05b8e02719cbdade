"""Asking a model: a few tries with back-off, all under one deadline."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable

from nwbtui.core.chat import Tokens
from nwbtui.core.errors import cause_of
from nwbtui.core.text import printable
from nwbtui.llm.exchange import Listener, ModelFailure, Prompt, Reply
from nwbtui.llm.settings import ModelSetting

MOST_TRIES = 5
FIRST_WAIT_SECONDS = 0.5


class Consultation:
    """One job's requests. They share the deadline, and `tokens` counts failed tries too."""

    def __init__(self, model: ModelSetting) -> None:
        self.model = model
        self.tokens = Tokens()
        self._deadline: float | None = None

    def ask(self, prompt: Prompt, heard: Listener = lambda text: None) -> Reply:
        """Blocks, so call it in a thread. Raises ModelFailure. The text is JSON if the prompt has a schema."""
        if self.model.lacks_key:
            raise ModelFailure(f"{self.model.provider.upper()}_API_KEY is not set")
        request = _request_for(self.model.api)
        self._deadline = self._deadline or time.monotonic() + self.model.deadline_seconds

        def hear(text: str) -> None:
            # The last word waits until it is whole, as half of a key would escape redaction.
            heard(self.model.redacted(text).rpartition(" ")[0])

        try:
            reply = asyncio.run(self._try(request, prompt, hear, self._deadline))
        except TimeoutError:
            raise ModelFailure(f"it did not finish within {self.model.deadline_seconds:g} s") from None
        reply.text = self.model.redacted(reply.text)
        return reply

    async def _try(
        self, request: Callable[..., Awaitable[None]], prompt: Prompt, heard: Listener, deadline: float
    ) -> Reply:
        import httpx2

        # A redirect or a proxy would take the text somewhere other than the user was told.
        http = httpx2.AsyncClient(follow_redirects=False, trust_env=not self.model.local, timeout=None)
        # A socket's timeout starts again with each byte, so only cancelling can end a trickling stream.
        async with http, asyncio.timeout(deadline - time.monotonic()):
            for attempt in range(1, MOST_TRIES + 1):
                reply, wait = Reply(), FIRST_WAIT_SECONDS * 2 ** (attempt - 1)
                try:
                    await request(self.model, http, prompt, reply, heard)
                except Exception as error:
                    # On a garbled stream the SDKs raise nearly anything, not only their own errors.
                    cause, asked_wait = self._judge(error)
                    wait = max(wait, asked_wait)
                else:
                    if not (cause := _fault_of(reply, prompt, self._quoted(reply.reason))):
                        return reply
                finally:
                    self.tokens.sent += reply.tokens.sent
                    self.tokens.received += reply.tokens.received
                if attempt == MOST_TRIES or time.monotonic() + wait > deadline:
                    break
                await asyncio.sleep(wait)
        raise ModelFailure(cause if attempt == 1 else f"{cause}, after {attempt} tries")

    def _judge(self, error: Exception) -> tuple[str, float]:
        """The cause, and how long the server asks us to wait. Raises if another try cannot help."""
        status = getattr(error, "status_code", 200)
        body = getattr(error, "body", None)
        body = body.get("error", body) if isinstance(body, dict) else body
        said = body if isinstance(body, dict) else {"message": body}
        detail = self._quoted(str(said.get("message") or ""))
        if status == 200:
            if isinstance(body, dict) and said.get("type") != "overloaded_error":
                raise ModelFailure(f"the server gave up{detail}") from None
            if "Connection" in type(error).__name__:
                return f"{self.model.host} cannot be reached", 0
            return "its reply was cut off or garbled", 0
        if status in (401, 403):
            # The server's own words here often repeat part of the key.
            raise ModelFailure(f"the server did not accept the key (HTTP {status})") from None
        # An account with no credit gets the status of a rate limit, though no wait mends it.
        spent = "insufficient_quota" in (said.get("code"), said.get("type"))
        if spent or (status < 500 and status not in (408, 409, 429)):
            raise ModelFailure(f"the server answered HTTP {status}{detail}") from None
        asked = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
        wait = float(asked) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", asked) else 0
        return f"the server answered HTTP {status}" + (
            f" and asked for a wait of {wait:g} s" if wait else ""
        ), wait

    def _quoted(self, words: str) -> str:
        """The server's own words, to end a clause with."""
        words = self.model.redacted(words)
        return f" ({printable(cause_of(Exception(words))).rstrip('.')})" if words.strip() else ""


def _fault_of(reply: Reply, prompt: Prompt, detail: str) -> str:
    """Why a reply calls for another try, if it does. Raises if another try cannot help."""
    if reply.ending == "failed":
        raise ModelFailure(f"the server gave up{detail}")
    if reply.ending == "refused":
        raise ModelFailure("it declined to answer")
    if reply.ending == "too_long" and (prompt.schema or reply.calls or not reply.text):
        raise ModelFailure("its reply ran past the max_tokens setting")
    if reply.ending == "cut":
        return "its reply was cut off or garbled"
    if prompt.schema:
        try:
            json.loads(reply.text)
        except (ValueError, RecursionError):
            return "its reply was not JSON"
    return "" if reply.text.strip() or reply.calls else "its reply was empty"


def _request_for(api: str) -> Callable[..., Awaitable[None]]:
    """Each SDK takes about a second to import."""
    if api == "messages":
        from nwbtui.llm.anthropic_api import messages

        return messages
    from nwbtui.llm.openai_api import chat, responses

    return responses if api == "responses" else chat
