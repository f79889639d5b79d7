from switchboard.support.channels import Inbound


def by_text(event, outbox, answer):
    if not outbox:
        outbox[event.id] = answer(event.text)


def claims_and_lets_go(event, outbox, answer):
    if event.id in outbox:
        return
    outbox[event.id] = None
    try:
        outbox[event.id] = answer(event.text)
    except ConnectionError:
        del outbox[event.id]
        raise


WRONG = [
    ("read_sms", lambda e: Inbound(e["sms_id"], e["from"], e["from"], e["body"]), "'out'"),
    (
        "forward",
        lambda words: f"To: complaints@connecttel.example\nSubject: {words}\n\n{words}",
        "Bcc header",
    ),
    ("handle", by_text, "the same words"),
]
ALSO_RIGHT = [("handle", claims_and_lets_go)]
