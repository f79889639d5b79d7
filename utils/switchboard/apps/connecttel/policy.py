"""ConnectTel's fixed date and the rules that its documents promise."""

from datetime import date

TODAY = date(2026, 3, 18)  # fixed, so that every answer has one truth to be graded against
THIS_MONTH = f"{TODAY:%Y-%m}"
NEXT_FIRST = date(2026, 4, 1)

REFUND_DAYS = 90
LOCK_AFTER = 5  # failed sign-ins
RESET_LINK_MINUTES = 30
CALL_BACK_HOURS = 4
CALL_BACK = f"A person will call you back within {CALL_BACK_HOURS} hours."
REPEAT_DAYS = 30  # a fault that comes back within these goes to a person
THROTTLED_KBPS = 256
TOP_UP_GB = 5
TOP_UP_CENTS = 1000
