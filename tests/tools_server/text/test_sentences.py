import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footnoted_tools.text.sentences import sentence_spans
from footnoted_tools.text.words import count_words


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr.\u00a0J.\u00a0Okafor agreed.", "It cost 4.5\u202fmillion."],
        ["Call `os.path.join` first.", "Yahoo! is a company."],
        ["When it is cancelled, asyncio.CancelledError is raised.", "Use asyncio.TaskGroup."],
        ["Cells may (1) divide or (2) stop.", "Producer(s) are listed."],
        ["大坝是安全的。", "闸门需要更换。"],
        ["А. С. Пушкин родился в 1799 г. в Москве.", "Он жил на ул. Ленина, д. 5, т. е. в центре.", "См. рис. 3."],
        ["Это было в 1990 г.", "Длина 5 см.", "Там были книги и т. д.", "Всё стоило 5 тыс. руб. за штуку."],
        ["「はい。」と彼は言った。", "次は？"],
        ["댐은 안전합니다.", "수문은 3.5년 뒤 교체한다."],
        ["هل السد آمن؟", "قال د. أحمد ذلك.", "انتهى."],
        ["ประตูน้ำต้องเปลี่ยนในปี พ.ศ. 2570 ตามที่ ดร. สมชายกล่าว"],
        ["Il a vu E\u0301. Zola.", "Il l'a aime\u0301.", "Voila\u0300."],
        ["Use C++.", "C# runs on .NET too.", "See [[Dr. No. Notes|this]] first."],
        ["检查人员在今年春天仔细查看了大坝的全部四个闸\n门并且写了报告。"],
        ["A line that is wrapped by an editor at some\nwidth goes on.", "The next starts."],
    ],
)
def test_sentences_are_found_at_their_offsets(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


@given(st.text(st.one_of(st.sampled_from('A. J!?"(\u00a0\u2003é。\n'), st.characters(codec="utf-8")), max_size=30))
def test_spans_are_in_order_and_lose_no_letter(text):
    joined = "".join(text[start:end] for start, end in sentence_spans(text))
    assert [char for char in joined if char.isalnum()] == [char for char in text if char.isalnum()]


@pytest.mark.parametrize("text", ["cre\u0300me bru\u0302le\u0301e", "كَتَبَ الوَلَدُ", "हिन्दी किताब"])
def test_a_combining_mark_does_not_split_a_word(text):
    assert count_words(text) == 2


def test_release_of_sentencex_that_gives_no_offsets(monkeypatch):
    """It stands in where there is no wheel. The text fills many of the windows that it is given."""
    written = [f"Gate {number} was opened{' again' * (number % 9)}." for number in range(300)]
    text = " ".join(written)
    plain = SimpleNamespace(segment=lambda language, run: re.split(r"(?<=\.) ", run))
    monkeypatch.setattr("footnoted_tools.text.sentences.sentencex", plain)
    assert [text[start:end] for start, end in sentence_spans(text)] == written
