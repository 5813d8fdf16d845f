"""Outgoing email, as one tool."""

import hashlib
import re
from datetime import UTC, datetime
from email import policy
from email.message import EmailMessage
from typing import Any

import aiosmtplib

from agents.connections.attempts import Attempt
from agents.connections.checking import refuse_faults
from agents.connections.fields import DOT_ATOM, check_mail_address
from agents.connections.outcomes import CallError, CredentialRejected, ToolInfo, ToolRefused, Unavailable, Unusable
from core import addresses, limits, outbound
from core.jsontext import JsonObject

TOOL = "send_mail"
SIGN_IN_CODES = (530, 534, 535, 538)
SCHEMA = {
    "type": "object",
    "properties": {
        "to": {
            "description": "One plain email address, or a list of them.",
            "anyOf": [
                {"type": "string"},
                {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": limits.RECIPIENTS},
            ],
        },
        "subject": {"type": "string", "maxLength": limits.TITLE_CHARS},
        "text": {"type": "string", "description": "The message, as plain text."},
    },
    "required": ["to", "subject", "text"],
    "additionalProperties": False,
}


def tool_for(settings: JsonObject) -> ToolInfo:
    description = f"Send an email from {settings['from']}."
    if domains := settings["allowed_domains"]:
        description += f" It can only go to addresses at {', '.join(domains)}."
    return ToolInfo(TOOL, description, SCHEMA, read_only=False)


def _domain(address: str) -> str:
    return address.rpartition("@")[2].lower()


def _recipients(to: str | list[str], allowed: list[str]) -> list[str]:
    recipients = [to] if isinstance(to, str) else list(dict.fromkeys(to))
    for address in recipients:
        try:
            check_mail_address(address)
        except ValueError as error:
            raise ToolRefused(f"Nothing was sent. to: {error}") from None
        if allowed and _domain(address) not in allowed:
            raise ToolRefused(f"Nothing was sent. Mail may go to {', '.join(allowed)}, and not to {address}.")
    return recipients


def _compose(sender: str, recipients: list[str], arguments: JsonObject, idempotency_key: str) -> EmailMessage:
    subject = arguments["subject"]
    # The email package would decode an encoded word, and that can hide a line break.
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]|=\?.*\?[bBqQ]\?", subject):
        raise ToolRefused("Nothing was sent. subject: Write one line of plain text.")
    if not re.fullmatch(DOT_ATOM, idempotency_key):
        idempotency_key = hashlib.sha256(idempotency_key.encode()).hexdigest()
    message = EmailMessage(policy.SMTP)
    message["From"], message["To"], message["Subject"] = sender, ", ".join(recipients), subject
    message["Date"] = datetime.now(UTC)
    message["Message-ID"] = f"<{idempotency_key}@{_domain(sender)}>"
    # Some services replace the Message-ID. Replies repeat this header, so they can still be traced to their case.
    message["References"] = message["Message-ID"]
    # Asks out-of-office programs not to answer, which could start a loop of cases.
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(arguments["text"], cte="quoted-printable")
    return message


def _failure(error: aiosmtplib.SMTPResponseException, lasting: type[CallError]) -> CallError:
    said = f"The mail server answered {error.code}: {error.message}"
    if 400 <= error.code < 500:
        return Unavailable(said)
    return CredentialRejected(said) if error.code in SIGN_IN_CODES else lasting(said)


async def sign_in(attempt: Attempt) -> aiosmtplib.SMTP:
    settings = attempt.settings
    smtp = aiosmtplib.SMTP(
        sock=await addresses.connect(settings["host"], settings["port"]),
        hostname=settings["host"],
        local_hostname=_domain(settings["from"]),
        use_tls=settings["tls"] == "tls",
        start_tls=False,
        tls_context=outbound.tls_context(),
        timeout=attempt.seconds,
    )
    attempt.cleanup.callback(smtp.close)
    try:
        await smtp.connect()
        await smtp.ehlo()
        if settings["tls"] == "starttls":
            if not smtp.supports_extension("starttls"):
                raise Unusable("The mail server does not offer STARTTLS on this port. Check the port and the TLS mode.")
            await smtp.starttls()
            await smtp.ehlo()
        if attempt.secret:
            if not smtp.supported_auth_methods:
                raise Unusable("The mail server offers no way to sign in with a password. It may want TLS first.")
            await smtp.login(settings["username"], attempt.secret)
    except aiosmtplib.SMTPAuthenticationError as error:
        raise _failure(error, CredentialRejected) from None
    except aiosmtplib.SMTPResponseException as error:
        raise _failure(error, Unusable) from None
    return smtp


async def call(attempt: Attempt, tool: str, arguments: JsonObject, idempotency_key: str) -> Any:
    if tool != TOOL:
        raise Unusable(f'The connection has no tool "{tool}", only {TOOL}.')
    refuse_faults(SCHEMA, arguments)
    sender = attempt.settings["from"]
    recipients = _recipients(arguments["to"], attempt.settings["allowed_domains"])
    message = _compose(sender, recipients, arguments, idempotency_key)
    content = message.as_bytes()
    smtp = await sign_in(attempt)
    try:
        await smtp.mail(sender)
        # One refused recipient stops it for all, so that a mail is never half sent.
        for recipient in recipients:
            await smtp.rcpt(recipient)
        attempt.sent = True
        await smtp.data(content)
    except aiosmtplib.SMTPResponseException as error:
        # An answer that is no refusal, or cannot be read, leaves the outcome open.
        if not 400 <= error.code < 600:
            raise
        raise _failure(error, Unusable if isinstance(error, aiosmtplib.SMTPSenderRefused) else ToolRefused) from None
    return {"message_id": str(message["Message-ID"]), "to": recipients}
