"""What happens to a reply before it is stored, and to a model whose replies are all of no use."""

from collections.abc import Sequence

from harness.base.secrets import redact, redact_reply
from harness.model import Reply
from harness.output import spoken
from harness.run.backends import Backend
from harness.scoring.ranking import MORE_TOKENS
from harness.store.schema import valid

MAX_REPLY_CHARS = 1_000_000
_GIVE_UP_AFTER = 24  # calls in a row without a usable answer


def keepable(answer: Reply | str) -> Reply:
    """The reply as it was, less any credential that it echoes."""
    reply = Reply(answer) if isinstance(answer, str) else answer
    if (size := len(reply.text or "") + len(reply.reasoning or "")) > MAX_REPLY_CHARS:
        error = f"a reply of {size:,} characters is over the limit of {MAX_REPLY_CHARS:,}"
        return Reply(status="error", error=error, usage=reply.usage)
    reply.text, reply.reasoning = valid(redact_reply(reply.text or "")), redact_reply(reply.reasoning or "")
    reply.error = reply.error and redact(reply.error)
    return reply


def watch(backend: Backend, key: str, reply: Reply) -> Sequence[str]:
    """Stop a paid model that only fails, or that has never said anything, and return the calls to make again."""
    if reply.status == "error":
        backend.errors.append(reply.error or "no reason was given")
    elif (
        not backend.is_remote
        or backend.answered
        or reply.status == "refused"
        or reply.scores
        or spoken(reply, (), backend.thinks)
    ):
        backend.answered = True
        backend.failures.clear()
        return ()
    backend.failures += [key] * backend.is_remote
    if len(backend.failures) < _GIVE_UP_AFTER:
        return ()
    # Unlike a chance empty reply, these say nothing about the samples, so the next run asks again.
    again = backend.failures[-1:] if backend.stopped else backend.failures
    backend.stopped = backend.stopped or (
        f"{_GIVE_UP_AFTER} calls in a row failed, the last with: {reply.error}"
        if reply.status == "error"
        else f"its first {_GIVE_UP_AFTER} replies were all empty. If it thinks before it answers, {MORE_TOKENS}"
    )
    return again
