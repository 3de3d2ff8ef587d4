"""Mail: a document for each message."""

import logging
import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import EmailMessage

from cluseq_cli.core.paths import place
from cluseq_cli.core.wording import counted
from cluseq_cli.reading.charsets import decoded
from cluseq_cli.reading.document_fields import Document

_SEPARATOR = re.compile(rb"^From [^\n]*\n(?=>?[!-9;-~]+:)", re.MULTILINE)
_ESCAPED_FROM = re.compile(rb"^>(?=>*From )", re.MULTILINE)
_REPLY_MARKS = re.compile(r"^(?:(?:re|fwd?|aw): *)+", re.IGNORECASE)
log = logging.getLogger(__name__)


def read_mail(content: bytes, path: str, encoding: str) -> Iterator[Document]:
    """Read a mailbox in mbox form, or one message. `encoding` is for the parts that name no charset."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    is_mailbox, line, unread = bool(_SEPARATOR.match(content.lstrip())), 1, []
    before, *sources = _SEPARATOR.split(content) if is_mailbox else (b"", content)
    line += before.count(b"\n")
    for source in sources:
        subject = text = ""
        try:
            message = message_from_bytes(
                _ESCAPED_FROM.sub(b"", source) if is_mailbox else source, policy=policy.default
            )
            subject = _REPLY_MARKS.sub("", " ".join(str(message["subject"] or "").split()))
            text = _body(message, encoding, place(path, line))
        except (UnicodeError, MessageError, RecursionError):  # one must not close the whole mailbox
            unread.append(line)
        yield Document(str(line) if is_mailbox else path, subject, text, line)
        line += source.count(b"\n") + 1
    if unread:
        log.warning(
            "%s: read only the subject of %s with a broken body; --encoding serves where no charset is named",
            *(place(path, unread[0]), counted(len(unread), "message")),
        )


def _body(message: EmailMessage, encoding: str, where: str) -> str:
    """Take the plain text, or else the HTML. Attachments are no part of it."""
    body = message.get_body(("plain", "html"))
    if body is None or not isinstance(payload := body.get_payload(decode=True), bytes):
        return ""
    text = decoded(payload, body.get_content_charset(), encoding)
    if body.get_content_subtype() == "plain":
        return text
    from cluseq_cli.reading.pages import html_page

    return html_page(text, where).text
