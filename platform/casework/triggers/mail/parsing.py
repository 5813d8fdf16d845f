"""A message's bytes as the fields of a case."""

import codecs
import hashlib
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email import policy
from email.message import EmailMessage
from email.parser import BytesParser
from email.utils import getaddresses, parsedate_to_datetime
from typing import Any

from casework.triggers.mail.html_text import text_of_html
from core import jsontext, limits
from core.jsontext import JsonObject
from core.text import clip, storable

TEXT_CHARS = 100_000
HTML_CHARS = 2_000_000
HEADER_CHARS = 8_000
MOST_PARTS = 500
MOST_LINES = 1_000_000
MOST_FORWARDS = 5
MOST_ADDRESSES = MOST_REFERENCES = MOST_HEADERS = 100
# Mail programs name these when they mean the wider set, and browsers read them so too.
_MEANT = {"iso8859-1": "cp1252", "ascii": "cp1252", "gb2312": "gb18030", "euc_kr": "cp949", "shift_jis": "cp932"}
_ENCODED_WORD = re.compile(r"=\?([\w-]+)(?=\?[bBqQ]\?)")
_MESSAGE_ID = re.compile(r"<[^<>\s]+>")


class Unreadable(Exception):
    pass


def _codec(charset: str | None) -> str:
    try:
        named = codecs.lookup(re.sub("^windows-", "cp", (charset or "").lower().removeprefix("x-"))).name
    except (LookupError, ValueError):
        named = "ascii"
    # These two are for host names, and take quadratic time.
    return "cp1252" if named in ("punycode", "idna") else _MEANT.get(named, named)


def _decode(content: bytes, charset: str | None = None) -> str:
    """Bytes that are valid UTF-8 and are labelled as Western, or not at all, are UTF-8."""
    named = _codec(charset)
    for encoding in ("utf-8", named) if named == "cp1252" else (named, "utf-8"):
        with suppress(ValueError, LookupError):
            return storable(content.decode(encoding))
    with suppress(ValueError, LookupError):
        # UTF-8 that is only damaged still has some whole characters. Without any, the label was wrong.
        if named != "utf-8" or not content.decode("utf-8", "ignore").isascii():
            return storable(content.decode(named, "replace"))
    return storable(content.decode("cp1252", "replace"))


def _unfold(value: str) -> str:
    return re.sub("[\r\n]", "", _decode(value.encode("utf-8", "surrogateescape")))


class _Policy(policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        """Addresses and ids stay plain text, since the strict parsers for them raise on much real mail."""
        structured = name.lower().startswith("content-")
        text = _ENCODED_WORD.sub(lambda word: f"=?{_codec(word[1])}", _unfold(value[:HEADER_CHARS]))
        return super().header_fetch_parse(name if structured else "subject", text)


def _parse(content: bytes) -> EmailMessage:
    lenient: Any = _Policy(refold_source="none", linesep="\r\n")
    message: EmailMessage = BytesParser(EmailMessage, policy=lenient).parsebytes(content)
    return message


def _header(message: EmailMessage, name: str) -> str:
    return " ".join(storable(str(message.get(name, ""))).split())


def _raw(message: EmailMessage, name: str) -> list[str]:
    return [_unfold(value) for each, value in message.raw_items() if each.lower() == name][:10]


def _people(message: EmailMessage, name: str) -> list[tuple[str, str]]:
    """Split before decoding, so that a name cannot pose as an address."""
    found = getaddresses([value[:HEADER_CHARS] for value in _raw(message, name)])[:MOST_ADDRESSES]
    words = message.policy.header_fetch_parse
    return [
        (storable(str(words("subject", who))), clip(address, limits.KEY_CHARS)) for who, address in found if address
    ]


def _ids(message: EmailMessage, name: str) -> list[str]:
    text = " ".join(_raw(message, name)).strip()
    return _MESSAGE_ID.findall(text) or ([f"<{text}>"] if re.fullmatch(r"[^<>\s]+", text) else [])


def _date(message: EmailMessage) -> str | None:
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(_header(message, "date"))
        return date.isoformat() + ("" if date.tzinfo else "+00:00")
    return None


def _automatic(message: EmailMessage, sender: str) -> str | None:
    report = str(message.get_param("report-type", "")).lower()
    if "disposition" in report:
        return "auto_reply"
    no_return = _header(message, "return-path") == "<>"
    daemon = re.match("mailer-daemon(@|$)" + "|postmaster@" * no_return, sender.lower())
    if "delivery-status" in report or daemon or "x-failed-recipients" in message:
        return "bounce"
    submitted, precedence = (_header(message, name).lower() for name in ("auto-submitted", "precedence"))
    marked = "x-autoreply" in message or "x-autorespond" in message or precedence == "auto_reply"
    if marked or submitted.startswith("auto-replied"):
        return "auto_reply"
    return "generated" if no_return or not re.match("$|no", submitted) else None


@dataclass
class _Body:
    texts: list[str] = field(default_factory=list)
    files: list[tuple[str, bytes]] = field(default_factory=list)
    # The ids of messages that it encloses, as a bounce does.
    enclosed: list[str] = field(default_factory=list)
    cut: bool = False

    def read(self, part: EmailMessage, forwards: int = 0) -> None:
        kind, inner = part.get_content_type(), _children(part)
        if kind == "multipart/alternative" and inner:
            self._read_one_of(inner, forwards)
        elif part.get_content_maintype() == "multipart" and inner:
            for each in inner:
                self.read(each, forwards)
        elif kind in ("message/rfc822", "message/global") and inner:
            self._read_forwarded(part, inner[0], forwards)
        elif inner:
            self.texts.append("\n".join(f"{name}: {_header(each, name)}" for each in inner for name in each))
        else:
            self._read_leaf(part, kind)

    def _read_one_of(self, alternatives: list[EmailMessage], forwards: int) -> None:
        """The first that says something, which is the plainest. Apple Mail puts attachments in the last."""
        bodies = [_Body() for _ in alternatives]
        for body, each in zip(bodies, alternatives, strict=True):
            body.read(each, forwards)
            self.files += body.files
        chosen = next((body for body in bodies if any(body.texts)), bodies[0])
        self.texts += chosen.texts
        self.cut |= chosen.cut

    def _read_forwarded(self, part: EmailMessage, inner: EmailMessage, forwards: int) -> None:
        if _header(part, "content-transfer-encoding").lower() == "base64" and isinstance(inner.get_payload(), str):
            inner = _parse(codecs.decode(str(inner.get_payload()).encode("ascii", "ignore"), "base64"))
        self.enclosed += _ids(inner, "message-id")
        self.files.append((_file_name(part) or "forwarded.eml", inner.as_bytes()))
        if forwards < MOST_FORWARDS:
            shown = [f"{name}: {_header(inner, name)}" for name in ("From", "Date", "Subject") if name in inner]
            self.texts.append("\n".join(["---------- Forwarded message ----------", *shown]))
            self.read(inner, forwards + 1)

    def _read_leaf(self, part: EmailMessage, kind: str) -> None:
        content, name = part.get_payload(decode=True), _file_name(part)
        content = content if isinstance(content, bytes) else b""
        if kind == "text/rfc822-headers":
            self.enclosed += _ids(_parse(content[:HTML_CHARS]), "message-id")
        # A multipart without its boundaries is text that was labelled wrongly.
        if name or part.is_attachment() or not re.match("text/(plain|html)|multipart/", kind):
            # An attachment's type is told by its name.
            typed = "." in name or kind == "application/octet-stream"
            self.files.append(
                ((name or "attachment") + ("" if typed else mimetypes.guess_extension(kind) or ""), content)
            )
            return
        text = re.sub("\r\n?", "\n", _decode(content[:HTML_CHARS], part.get_content_charset()))
        self.cut |= len(content) > HTML_CHARS
        if kind == "text/html":
            text = text_of_html(text)
        elif str(part.get_param("format")).lower() == "flowed":
            gap = "" if str(part.get_param("delsp")).lower() == "yes" else " "
            text = re.sub(r"(?<!\n--) \n(?=[^>\n])", gap, text.replace("\n ", "\n"))
        self.texts.append(text.lstrip("\ufeff").strip())


def _children(part: EmailMessage) -> list[Any]:
    return payload if isinstance(payload := part.get_payload(), list) else []


def _file_name(part: EmailMessage) -> str:
    return storable(part.get_filename() or "").strip()


@dataclass(frozen=True)
class Mail:
    # A case's data, unless the trigger says otherwise.
    fields: JsonObject
    # By lower-case name, for expressions only.
    headers: dict[str, str]
    files: list[tuple[str, bytes]]
    # What it may answer, the nearest first.
    references: list[str]
    # The same for a message that arrives twice, by whatever route.
    fingerprint: bytes


def _references(message: EmailMessage) -> Iterator[str]:
    yield from _ids(message, "in-reply-to")
    yield from reversed(_ids(message, "references"))


def headline(content: bytes) -> str:
    """Enough to find a message by, however broken it is."""
    with suppress(Exception):
        message = _parse(re.split(rb"\r?\n\r?\n", content[:HTML_CHARS], maxsplit=1)[0])
        return f"{_header(message, 'subject') or '(no subject)'}, from {_header(message, 'from') or 'nobody'}"
    return "A message"


def read_mail(content: bytes) -> Mail:
    if content.count(b"\n") > MOST_LINES or len(re.findall(rb"(?im)^content-type:", content)) > MOST_PARTS:
        raise Unreadable(f"A message holds at most {MOST_PARTS} parts and {MOST_LINES:,} lines.")
    try:
        return _read(content)
    except Exception as error:
        # The email package has no error of its own for what it cannot follow.
        raise Unreadable(f"Its structure is damaged ({type(error).__name__}).") from error


def _read(content: bytes) -> Mail:
    message, body = _parse(content.removeprefix(codecs.BOM_UTF8).lstrip()), _Body()
    body.read(message)
    text = "\n\n".join(filter(None, body.texts))
    if body.cut or len(text) > TEXT_CHARS:
        body.files.append(("whole-message.eml", content))
    name, sender = next(iter(_people(message, "from")), ("", ""))
    own_id = next(iter(_ids(message, "message-id")), None)
    fields = {
        "from": sender,
        "from_name": name,
        **{each.replace("-", "_"): [at for _, at in _people(message, each)] for each in ("to", "cc", "reply-to")},
        "subject": _header(message, "subject"),
        "date": _date(message),
        "text": clip(text, TEXT_CHARS),
        "message_id": own_id and clip(own_id, HEADER_CHARS),
        "automatic": _automatic(message, sender),
    }
    references = [*(body.enclosed if fields["automatic"] == "bounce" else ()), *_references(message)]
    files = [hashlib.sha256(each).hexdigest() for _, each in body.files]
    said = [own_id, sender, fields["subject"], fields["date"], text, files]
    return Mail(
        fields,
        {each.lower(): _header(message, each) for each in message.keys()[:MOST_HEADERS]},
        body.files,
        [each for each in dict.fromkeys(references) if each != own_id][:MOST_REFERENCES],
        hashlib.sha256(jsontext.encode(said) if own_id else content).digest(),
    )
