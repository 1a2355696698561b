"""Checks that two files say the same, but for 1 in the last digit of a decimal."""

import re
import sys
from decimal import Decimal
from pathlib import Path

DECIMAL = re.compile(r"-?\d+\.\d+(?:e[-+]\d+)?")

native, offloaded = (Path(name).read_text() for name in sys.argv[1:])
assert DECIMAL.sub("#", native) == DECIMAL.sub("#", offloaded), offloaded
wanted, got = (
    list(map(Decimal, DECIMAL.findall(text))) for text in (native, offloaded)
)
assert any(wanted), "the native program printed no result"
for want, have in zip(wanted, got, strict=True):
    assert abs(have - want) <= Decimal(1).scaleb(want.as_tuple().exponent), (have, want)
