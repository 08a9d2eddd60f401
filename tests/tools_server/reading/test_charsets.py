import pytest

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.charsets import decode

CHINESE = "潮汐是海水在月球和太阳引力作用下所产生的周期性运动。我们把白天的海水涨落称为潮，晚上的称为汐。"
RUSSIAN = "Приливы и отливы возникают из-за притяжения Луны и Солнца. Вода поднимается два раза в сутки."
JAPANESE = "潮の満ち引きは、月と太陽の引力によって起こります。海面は一日に二回、上がったり下がったりします。"
FRENCH = "La marée monte deux fois par jour, “même” en été, à 5 € près."
POLISH = "Pływy to regularnie powtarzające się podnoszenie i opadanie poziomu wody. Wywołuje je siła Księżyca i Słońca."


def page(text, head=""):
    return f"<html><head>{head}<title>Tides</title></head><body><p>{text}</p></body></html>"


@pytest.mark.parametrize("label", [None, "utf-8", "iso-8859-1", "gbk", "windows-1251", "nonsense", "base64"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [(CHINESE, "gbk"), (RUSSIAN, "cp1251"), (FRENCH, "cp1252"), (RUSSIAN, "utf-8")],
    ids=["gbk", "cp1251", "cp1252", "utf-8"],
)
def test_the_right_characters_whatever_the_label(text, encoding, label):
    assert decode(page(text).encode(encoding), label) == page(text)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (POLISH, "cp1250"),
        (RUSSIAN, "koi8-r"),
        (JAPANESE, "shift_jis"),
        (JAPANESE, "euc-jp"),
        (JAPANESE, "iso-2022-jp"),
        ("Да", "windows-1251"),
        ("Tide is прилив.", "windows-1251"),
        ("The sign 潮 means tide.", "gbk"),
        ("Η παλίρροια οφείλεται στη Σελήνη.", "iso-8859-7"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_right_label_is_followed(text, encoding):
    assert decode(page(text).encode(encoding), encoding) == page(text)
    labelled = page(text, f'<meta http-equiv="Content-Type" content="text/html; charset={encoding}">')
    assert decode(labelled.encode(encoding)) == labelled
    assert decode(labelled.encode(encoding), "iso-8859-1") == labelled


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_with_and_without_a_byte_order_mark(encoding):
    assert decode(FRENCH.encode(encoding), "gbk") == FRENCH


def test_one_bad_byte_does_not_change_the_encoding():
    assert decode(RUSSIAN.encode() + b"\xff") == RUSSIAN + "\ufffd"
    assert decode(CHINESE.encode("gbk") * 3 + b"\xb3", "gbk") == CHINESE * 3 + "\ufffd"


def test_utf8_may_hold_the_replacement_character():
    assert decode("The caf\ufffd is naïve.".encode()) == "The caf\ufffd is naïve."


def test_line_ends():
    assert decode(b"a\r\nb\rc\r\r\nd\n\x1a") == "a\nb\nc\nd\n"


def test_binary_data_is_refused():
    with pytest.raises(ToolFailure, match="binary"):
        decode(bytes(range(256)))
