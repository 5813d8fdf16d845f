from casework.console.tags import fields
from core import jsontext


def test_nothing_in_a_value_hides_or_reads_as_something_else():
    html = fields(jsontext.loads(r'{"acc\u200bount": "AC-\u202e1234", "amount": 9e5}'))

    for shown in ("acc⟨U+200B⟩ount", "AC-⟨U+202E⟩1234", "9e5 (900,000)"):
        assert shown in html
