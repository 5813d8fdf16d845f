import base64

import pytest

from casework.triggers.mail.html_text import text_of_html
from casework.triggers.mail.parsing import TEXT_CHARS, Unreadable, read_mail
from tests.support.imap_server import mail


def read(*headers, body=b"Hello"):
    return read_mail(b"\r\n".join(headers) + b"\r\n\r\n" + body)


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("utf-8", "utf-8", "Müller €"),
        ("iso-8859-1", "cp1252", "Müller € “1”"),
        ("ISO-8859-15", "iso-8859-15", "Müller €"),
        ("us-ascii", "utf-8", "Müller €"),
        ("utf-8", "cp1252", "Müller €"),
        ("unknown-8bit", "utf-8", "Müller €"),
        ("hex", "cp1252", "Müller €"),
        ("", "cp1252", "Müller €"),
        ("windows-1251", "cp1251", "Заказ"),
        ("windows-874", "cp874", "สวัสดี"),
        ("gb2312", "gbk", "订单 堃"),
        ("iso-2022-jp", "iso-2022-jp", "注文"),
        ("ks_c_5601-1987", "cp949", "주문 똠"),
        ("utf-16", "utf-16", "Müller €"),
    ],
)
def test_text_is_read_in_its_charset_even_if_that_is_mislabelled(label, encoding, text):
    kind = f'Content-Type: text/plain; charset="{label}"'.encode()
    found = read(kind, b"Content-Transfer-Encoding: base64", body=base64.encodebytes(text.encode(encoding)))
    assert found.fields["text"] == text


@pytest.mark.parametrize(
    "subject",
    [
        b"=?utf-8?q?M=C3=BCller?=\r\n =?iso-8859-15?b?IKQ=?=",
        b"=?iso-8859-1?Q?M=FCller_=80?=",
        b"=?utf-8?q?M=C3?= =?utf-8?q?=BCller_=E2=82=AC?=",
        "Müller €".encode(),
        "Müller\r\n €".encode("cp1252"),
    ],
)
def test_headers_are_decoded(subject):
    assert read(b"Subject: " + subject).fields["subject"] == "Müller €"


def test_addresses_are_split_before_names_are_decoded():
    fields = read(
        b"From: =?utf-8?q?Eink=C3=A4ufer=2C_=3Cboss=40acme.example=3E?= <buyer@client.example>",
        b'To: "Orders, North" <north@acme.example>, south@acme.example',
        b"Cc: undisclosed-recipients:;",
    ).fields
    assert (fields["from"], fields["from_name"]) == ("buyer@client.example", "Einkäufer, <boss@acme.example>")
    assert (fields["to"], fields["cc"]) == (["north@acme.example", "south@acme.example"], [])


def test_damaged_headers_and_bodies_still_give_a_storable_message():
    broken = (b"From: <", b'To: "', b"Message-ID: <>", b"Date: soon", b"Subject: =?x?b?!?= =?utf-8?q?=00?=")
    fields = read(*broken, b"Content-Type: multipart/mixed; boundary=gone", body=b"a\0b").fields
    assert (fields["text"], fields["message_id"], fields["date"]) == ("a\ufffdb", None, None)
    assert "\0" not in fields["subject"]


def test_html_keeps_its_lines_cells_and_links():
    html = """<html><head><title>x</title><style>p {}</style></head><body><![if !mso]><![odd]>
    <p>Dear <b>sales</b>,<br>we order&nbsp;&amp; pay:</p>
    <table><tr><th>Item</th><th>Note</th><th>Qty</th></tr>
    <tr><td><p>Crate</p></td><td></td><td><p>10</p></td></tr></table>
    <a href="https://client.example/po">Our order</a><script>alert(1)</script> A&B"""
    lines = (
        "Dear sales,\nwe order & pay:\n\nItem | Note | Qty\nCrate | | 10\n\nOur order <https://client.example/po> A&B"
    )
    assert text_of_html(html) == lines


def test_html_is_used_only_where_the_plain_text_says_nothing():
    for plain, expected in (("Plain", "Plain"), (" ", "Rich")):
        message = mail(text=plain)
        message.add_alternative("<p>Rich</p>", subtype="html")
        message.get_payload()[1].add_related(b"PNG", maintype="image", subtype="png")
        found = read_mail(message.as_bytes())
        assert (found.fields["text"], found.files) == (expected, [("attachment.png", b"PNG")])


def test_flowed_lines_are_joined():
    found = read(b"Content-Type: text/plain; format=flowed", body=b"Ten \r\ncrates.\r\n-- \r\nSales")
    assert found.fields["text"] == "Ten crates.\n-- \nSales"


def test_a_forwarded_message_gives_its_text_and_files_and_is_no_reply():
    outer = mail("Fwd", "See below.")
    outer.add_attachment(mail("Größe", "Ten crates.", Date=None, In_Reply_To="<a@b>", files=[("po.pdf", b"PO")]))
    found = read_mail(outer.as_bytes())
    assert found.fields["text"].endswith("From: Purchasing <buyer@client.example>\nSubject: Größe\n\nTen crates.")
    assert ([name for name, _ in found.files], found.references) == (["forwarded.eml", "po.pdf"], [])
    assert read_mail(found.files[0][1]).files == [("po.pdf", b"PO")]


def test_a_forwarded_message_may_be_base64_encoded_or_hold_raw_umlauts():
    inner = "Subject: Größe\r\nContent-Type: text/plain; charset=utf-8\r\n\r\nZehn Stück".encode()
    for encoding, body in ((b"base64", base64.encodebytes(inner)), (b"8bit", inner)):
        found = read(b"Content-Type: message/rfc822", b"Content-Transfer-Encoding: " + encoding, body=body)
        assert found.fields["text"].endswith("Subject: Größe\n\nZehn Stück")
        assert found.files == [("forwarded.eml", inner)]


def test_a_bounce_names_the_mail_that_came_back():
    body = (
        b"--b\r\n\r\nNot delivered.\r\n--b\r\nContent-Type: message/delivery-status\r\n\r\nReporting-MTA: dns; mx\r\n"
        b"\r\nStatus: 5.1.1\r\n--b\r\nContent-Type: text/rfc822-headers\r\n\r\nMessage-ID: <sent@acme.example>\r\n--b--"
    )
    found = read(b"Content-Type: multipart/report; report-type=delivery-status; boundary=b", body=body)
    assert (found.fields["automatic"], found.references) == ("bounce", ["<sent@acme.example>"])
    assert "Status: 5.1.1" in found.fields["text"]


def test_a_text_that_is_cut_comes_with_the_whole_message():
    content = mail(text="word\n" * TEXT_CHARS).as_bytes()
    found = read_mail(content)
    assert (len(found.fields["text"]), found.files) == (TEXT_CHARS, [("whole-message.eml", content)])


def test_file_names_are_decoded():
    for name in (b"filename*=utf-8''M%C3%A4rz.pdf", b'filename="=?utf-8?q?M=C3=A4rz.pdf?="', b'filename="M\xe4rz.pdf"'):
        assert read(b"Content-Disposition: attachment; " + name).files == [("März.pdf", b"Hello")]


def test_endless_nesting_is_refused():
    with pytest.raises(Unreadable):
        read_mail(b"Content-Type: message/rfc822\r\n\r\n" * 2_000)
