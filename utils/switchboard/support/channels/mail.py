"""E-mail: a MIME message in, and a threaded reply out."""

import hashlib
import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import parseaddr

from bs4 import BeautifulSoup

from switchboard.support.channels.events import Inbound, Skipped

OUR_ADDRESS = "support@connecttel.example"
ADDRESS = re.compile(r"[\w.!#$%&'*+/=^`{|}~-]+@[a-z0-9.-]+", re.ASCII)
MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
# Below any of these, all is history or signature. A line that starts with > may have an answer after it.
THE_REST = re.compile(
    r"^(--$|-{3,} ?Original Message|_{10,}|From: .*\n(Sent|Date): |Sent from my )", re.M | re.I
)
QUOTED = re.compile(r"^On .{0,200}\n?.{0,200}wrote:$|^>.*", re.MULTILINE)


def read(raw: bytes) -> Iterator[Inbound | Skipped]:
    mail = message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
    sender = parseaddr(str(mail["From"] or ""))[1].lower()
    automatic = str(mail["Auto-Submitted"] or "no").lower() != "no" or sender.startswith("mailer-daemon@")
    if not ADDRESS.fullmatch(sender):
        yield Skipped(
            "it has no usable From address: give the whole message, with its headers", malformed=True
        )
    elif sender == OUR_ADDRESS:
        yield Skipped("our own message")
    elif automatic or str(mail["Precedence"]).lower() in ("bulk", "junk", "list"):
        yield Skipped("an automatic message")  # two machines would answer each other for ever
    else:
        own, earlier = (
            MESSAGE_ID.findall(f"{mail[a]} {mail[b]}")
            for a, b in [("Message-ID", ""), ("References", "In-Reply-To")]
        )
        subject = " ".join(str(mail["Subject"] or "").split())
        attachments = sum(
            part.is_attachment() or part.get_content_maintype() not in ("text", "multipart")
            for part in mail.walk()
        )
        identity = own[0] if own else hashlib.sha256(raw).hexdigest()[:16]
        forged = "dmarc=fail" in str(mail["Authentication-Results"]).lower()
        yield Inbound(
            f"{sender} {identity}",
            earlier[0] if earlier else identity,
            "" if forged else sender,
            _new_text(mail) or ("" if attachments or earlier else subject),
            attachments,
            {"to": sender, "subject": subject, "references": " ".join(dict.fromkeys(earlier + own[:1]))},
        )


def _new_text(mail: EmailMessage) -> str:
    """What the customer wrote this time. Their quotation of last week's refund request is not a new one."""
    if (body := mail.get_body(("plain", "html"))) is None:
        return ""
    text = body.get_content()
    if body.get_content_subtype() == "html":
        page = BeautifulSoup(text, "html.parser")
        for unseen in page.select(
            "head, script, style, blockquote, .gmail_quote, .gmail_signature, .yahoo_quoted"
        ):
            unseen.decompose()
        for block in page.select("br, p, div, li, tr, h1, h2, h3"):
            block.insert(0, "\n")
            block.append("\n")
        text = re.sub(r"\s*\n\s*", "\n", page.get_text())
    text = "\n".join(" ".join(line.split()) for line in text.splitlines())
    return " ".join(QUOTED.sub("", THE_REST.split(text, maxsplit=1)[0]).split())


def write(event: Inbound, text: str) -> tuple[str, list[str]]:
    """To the sender and never to Reply-To, so that whoever forges a From line does not get the answer."""
    # Python decodes an encoded word when a header is set, and one can hide a line break.
    subject = event.reply["subject"].replace("=?", "= ?")[:200] or "Your message"
    mail = EmailMessage(policy.SMTP)
    mail["From"], mail["To"] = f"ConnectTel support <{OUR_ADDRESS}>", event.reply["to"]
    mail["Subject"] = subject if subject.lower().startswith("re:") else f"Re: {subject}"
    if references := [name for name in event.reply["references"].split() if "=?" not in name]:
        mail["In-Reply-To"], mail["References"] = references[-1], " ".join(references)
    mail["Auto-Submitted"] = "auto-replied"
    mail.set_content(text, cte="quoted-printable")
    return event.reply["to"], [mail.as_string()]
