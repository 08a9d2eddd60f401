import unicodedata

import pytest

from footnoted_tools.notes import rows
from footnoted_tools.reading.document import Document
from tests.tools_server.helpers import write
from tests.tools_server.word import docx, paragraph

# For each note: the sentence to find, a short query and a question.
CASES = {
    "zh": ("月球的引力造成了潮汐。", "潮", "潮汐是什么造成的？"),
    "ja": ("富士山の高さは3776メートルです。", "富士", "富士山の高さはどのくらいですか？"),
    "ko": ("댐은 1973년에 완공되었다.", "댐", "댐이 언제 완공되었나요?"),
    "th": ("งูเห่ามีพิษร้ายแรงและอาศัยอยู่ในนาข้าว", "งู", "งูเห่าอาศัยอยู่ที่ไหน"),
    "ar": ("والمَدْرَسَةُ بنيت في عام ١٩٧٠.", "1970", "متى بنيت المدرسة؟"),
    "ru": ("За́мок на ул. Ленина построен в 1799 г. купцами.", "замок", "Когда построен замок?"),
    "fr": ("Le café de Łódź ferme en été.", "lodz", "Quand ferme le café ?"),
    "cpp": ("Templates in C++ are expanded by the compiler.", "C++", "How are C++ templates expanded?"),
    "cs": ("Generics in C# are kept at run time.", "c#", "When are C# generics kept?"),
    "lease": ("请用--force-with-lease选项推送分支。", "--force-with-lease", "如何用--force-with-lease？"),
    "jsonb": ("The jsonb_extract function returns binary values.", "jsonb_extract", "What does jsonb_extract return?"),
    "json": ("The json_extract function returns text.", "json_extract", "What does json_extract return?"),
}


@pytest.fixture(params=[("NFC", "NFD"), ("NFD", "NFC")], ids="-".join)
def forms(request, tmp_path):
    """Writes the notes in one normal form, and gives functions to that form and to the other."""
    stored, asked = (lambda text, form=form: unicodedata.normalize(form, text) for form in request.param)
    files = {f"{number}.md": stored(f"Intro.\n\n{case[0]}") for number, case in enumerate(CASES.values())}
    write(tmp_path, files | {"other.md": "Plain C has no force or lease. Use --force with care."})
    return stored, asked


@pytest.mark.anyio
async def test_a_short_query_finds_its_note(tools, tmp_path, forms):
    (stored, asked), server = forms, tools(notes=(tmp_path,))
    for sentence, query, _ in CASES.values():
        hits = (await server.call("search_docs", query=asked(query)))["results"]
        assert [stored(sentence) in hit["text"] for hit in hits[:1]] == [True], query


def test_a_question_is_answered_by_the_whole_sentence(cli, tmp_path, forms):
    stored, asked = forms
    for sentence, _, question in CASES.values():
        claims = cli(asked(question), "--notes", tmp_path, "--no-web", "--format", "json").json["claims"]
        assert [claim["text"] for claim in claims[:1]] == [stored(sentence)], question


@pytest.mark.anyio
async def test_a_row_far_down_is_found_by_its_header(tools, tmp_path):
    rows = "".join(f"G{number},{number}\n" for number in range(300))
    server = tools(notes=(write(tmp_path, {"a.csv": f"gate,seepage\n{rows}"}),))
    hits = (await server.call("search_docs", query="seepage", top_k=50))["results"]
    assert any("| G299 | 299 |" in hit["text"] for hit in hits)


def test_every_format_is_cited_and_verified_where_it_lies(cli, tmp_path):
    files = {
        "a/notes.DOCX": docx(paragraph("The spillway was rebuilt in concrete.")),
        "a/notes.csv": "part,material\nwall,earth\nspillway,granite\n",
        "b/notes.csv": "part,inspector\nspillway,water board\n",
        "notes.rst": "Dam\n===\n\n.. hidden\n\nThe ``spillway`` has four steel gates.\n",
        "notes.json": '{"spillway": {"width_m": 12.50}}',
    }
    notes = write(tmp_path / "notes", files)
    shown = cli("spillway", "--notes", notes, "--no-web").out
    for expected in (
        "rebuilt in concrete",
        "| part | material |",
        "| **spillway** | **granite** |",
        "a/notes.csv), line 1",
        "b/notes.csv), line 1",
        "notes.rst), line 6",
        "12.50",
    ):
        assert expected in shown
    run = cli("runs", "--format", "json").json[0]["run_id"]
    cli("export", run, "-o", tmp_path / "run.zip")
    assert cli("verify", tmp_path / "run.zip", "--live").code == 0


@pytest.fixture
def paged(tmp_path, monkeypatch):
    text = "# One\n\nBread rises.\n\n# Two\n\nThe moon pulls the tides."
    about = {"author": "Board", "language": "en", "modified": "2025-01-03", "limitations": ("Page 3 is a scan.",)}
    monkeypatch.setattr(
        rows, "read_note", lambda _: Document("pdf", "", text, text, text, page_starts=(0, 21), **about)
    )
    return write(tmp_path, {"a.pdf": ""})


@pytest.mark.anyio
async def test_what_a_document_says_of_itself_outlasts_the_index(tools, paged):
    assert (await tools(notes=(paged,)).call("search_docs", query="moon"))["results"][0]["page"] == 2
    note = await tools(notes=(paged,)).call("read_doc", name="a.pdf")
    assert [note[name] for name in ("author", "language", "modified", "page_starts")] == [
        "Board",
        "en",
        "2025-01-03",
        [0, 21],
    ]


def test_a_gap_in_a_note_is_stated_in_the_brief(cli, paged):
    assert "In the note a.pdf: Page 3 is a scan." in cli("What pulls the tides?", "--notes", paged, "--no-web").out
