import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from switchboard.tracing import redact

PRIVATE = {
    "[email]": ["jo@example.com", "Jo.O'Neil+bills@mail.example.co.uk", "zoë@exämple.de"],
    "[phone]": [
        *["415-555-0134", "(415) 555-0134", "415.555.0134", "4155550134", "1-800-555-0100", "555-0134"],
        *["+1 (415) 555-0134", "+44 20 7946 0958", "+14155550134", "020 7946 0958", "07700 900123"],
    ],
    "[card]": ["4111 1111 1111 1111", "4111-1111-1111-1112", "4111111111111111", "3782 822463 10005"],
    "[key]": ["sk-proj-" + "a1" * 12, "tvly-" + "b2" * 12, "lsv2_pt_" + "c3" * 12, "AIza" + "d4" * 17],
}


@pytest.mark.parametrize(("mask", "text"), [(mask, text) for mask in PRIVATE for text in PRIVATE[mask]])
def test_personal_data_is_replaced_in_prose_and_in_json(mask, text):
    for frame in ("{}", "It is {}.", "Use {}, please", "mine:\n{}\nthanks", "7,{},8"):
        assert redact(frame.format(text)) == frame.format(mask)
        assert json.loads(redact(json.dumps(frame.format(text), ensure_ascii=False))) == frame.format(mask)


@pytest.mark.parametrize(
    "text",
    [
        "$80.00, $1,234,567.89 and $4155550134",
        "18 March 2026, 2026-03-18, 03/18/2026, 01-02-2026, 2026-03-18T09:30:00+01:00, 2026-03-18 09:30",
        "CH-1042, INV-2026-0318, ORD-4155550134, call_4155550134",
        "500-1000 Mbps in 2023 2024, 192.168.100.1, version 1.3.6, 0.4155550134, 1774000000",
        "41111111-1111-4111-8111-411111111111 and a task-oriented-dialogue-system",
        "@connecttel charges 3 @ $5.00",
    ],
)
def test_amounts_dates_and_ids_are_left_alone(text):
    assert redact(text) == text


@given(st.dates(), st.decimals(0, 10**9, places=2), st.integers(0, 10**12), st.uuids())
def test_any_date_amount_or_id_is_left_alone(day, amount, number, uuid):
    text = f"On {day} ({day:%d/%m/%Y}) ${amount:,} or ${amount} for CH-{number} in {uuid}."
    assert redact(text) == text


def test_a_card_is_found_beside_its_expiry_date_and_code():
    assert redact("4111 1111 1111 1111 123 12/27") == "[card] 123 12/27"
    assert redact("4111\xa01111\xa01111\xa01111, 415\xa0555\xa00134") == "[card], [phone]"
