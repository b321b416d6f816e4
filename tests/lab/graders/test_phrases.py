import pytest

from thinkchain_tui.lab.graders.phrases import has_phrase

FOUND = [
    ("1500", "It is $1,500."),
    ("1,500", "1500 in all"),
    ("$1500", "$1,500.00"),
    ("1500", "1\u202f500 €"),
    ("1500", "1 500 €"),
    ("1 500", "1\u00a0500 €"),
    ("150000", "₹1,50,000"),
    ("1234.5", "$1,234.50"),
    ("19.90", "$19.90"),
    ("15", "15, or 16"),
    ("15", "open 9-15."),
    ("15", "the 15th"),
    ("2", "1,2,3"),
    ("-15", "It is \u221215"),
    ("15", "**In stock**\u201415 units"),
    ("it's", "IT\u2019S"),
    ('"a"', "\u201ca\u201d"),
    ("3 days", "3\u00a0days"),
    ("9\u201317", "9-17"),
    ("m\u00e1laga", "Ma\u0301laga"),
    ("refund...", "re\u00adfund\u2026"),
    ("strasse", "Straße"),
    ("not refunded", "It was **not** refunded"),
    ("order 12: $1500", "_Order `12`:_ ***$1,500***"),
    ("not refunded", "not  \nrefunded"),
    ("**not**", "It was **not** refunded"),
]
NOT_FOUND = [
    ("15", "1500"),
    ("15", "2150 or 215"),
    ("15", "15,000"),
    ("500", "$1,500"),
    ("500", "1\u202f500"),
    ("15", "15.5"),
    ("15", "0.15 or .15"),
    ("15", "It is -15"),
    ("15", "It is **-15**, or `-15`"),
    ("15", 'It is $-15: {"balance":-15}'),
    ("15", "1,5"),
    ("3.1", "version 3.10"),
    ("1.2", "1.2.0"),
    ("order 12", "order 123"),
    ("3 days", "13 days"),
    ("102", "10²"),
    ("234", "2*3*4"),
    ("getorderid", "get_order_id"),
    ("1500", "step 1\n500 more"),
    ("cafe", "cafe\u0301"),
]


@pytest.mark.parametrize("phrase, text", FOUND)
def test_a_phrase_is_found_however_it_is_typeset(phrase, text):
    assert has_phrase(text, phrase)


@pytest.mark.parametrize("phrase, text", NOT_FOUND)
def test_part_of_a_number_or_a_letter_is_not_found(phrase, text):
    assert not has_phrase(text, phrase)
