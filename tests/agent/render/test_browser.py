"""The HTML brief in a real Chromium, with scripts off unless a test says otherwise."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from footnoted.render.html import render_html
from footnoted_evals.corpus import CorpusDocument
from footnoted_evals.loopback.server import LoopbackServer, Response
from tests.briefs import BEFORE, brief_full_of, dam_brief, hebrew_brief, one_quote
from tests.samples import FINDING, TOPIC

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS.split())


@pytest.fixture
def opened(browser, tmp_path):
    with ExitStack() as contexts:

        def open_page(html, **options):
            (tmp_path / "brief.html").write_text(html, encoding="utf-8")
            context = contexts.enter_context(browser.new_context(**{"java_script_enabled": False} | options))
            page = context.new_page()
            page.goto((tmp_path / "brief.html").as_uri())
            return page

        yield open_page


def open_cards(page):
    return page.locator(".card:visible")


def style(page, selector, name):
    return page.locator(selector).first.evaluate("(node, name) => getComputedStyle(node)[name]", name)


def test_hover_shows_the_quote_in_context_and_the_pointer_can_reach_its_link(opened):
    page = opened(render_html(*dam_brief()))
    expect(open_cards(page)).to_have_count(0)
    page.get_by_role("button", name="Citation 1").hover()
    for shown in (BEFORE, FINDING, "Orlen water board", "2024-11-02", "Passed the check"):
        expect(open_cards(page)).to_contain_text(shown)
    number, card = page.locator("button").first.bounding_box(), open_cards(page).bounding_box()
    page.mouse.move(number["x"] + number["width"] / 2, card["y"] + 10, steps=15)
    expect(open_cards(page).get_by_role("link")).to_be_visible()
    page.mouse.move(0, 0)
    expect(open_cards(page)).to_have_count(0)


def test_keyboard_goes_through_each_citation_and_its_link(opened):
    page = opened(render_html(*dam_brief()))
    page.locator("nav a").last.focus()
    for quote, title in ((FINDING, "Orlen dam inspection report"), ("hairline cracks", "Cracks found at Orlen dam")):
        page.keyboard.press("Tab")
        expect(open_cards(page).locator("mark")).to_contain_text(quote)
        page.keyboard.press("Tab")
        expect(open_cards(page).get_by_role("link", name=title)).to_be_focused()


def test_tap_opens_a_card_on_a_phone_and_a_tap_elsewhere_closes_it(opened):
    page = opened(render_html(*dam_brief()), **PHONE)
    page.get_by_role("button", name="Citation 1").tap()
    open_cards(page).locator("mark").tap()
    expect(open_cards(page)).to_be_in_viewport(ratio=1)
    page.locator("h1").tap()
    expect(open_cards(page)).to_have_count(0)


def test_long_words_do_not_widen_the_page_on_a_phone(opened):
    page = opened(render_html(*brief_full_of("w" * 300)), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_dark_mode_is_for_the_screen_and_print_shows_addresses(opened):
    page = opened(render_html(*dam_brief()), color_scheme="dark")
    page.locator("button").first.focus()
    assert style(page, "body", "backgroundColor") == "rgb(22, 24, 28)"
    expect(page.locator(".address").first).to_be_hidden()
    page.emulate_media(media="print")
    assert style(page, "body", "backgroundColor") == "rgb(255, 255, 255)"
    expect(page.locator(".address").first).to_be_visible()
    expect(open_cards(page)).to_have_count(0)


def test_right_to_left_sentence_that_opens_with_a_latin_name_runs_leftwards(opened):
    page = opened(render_html(*hebrew_brief()))
    assert [style(page, part, "direction") for part in ("h1", ".answer li", ".context", "footer p")] == [
        "rtl",
        "rtl",
        "rtl",
        "ltr",
    ]


@pytest.mark.parametrize(
    "markup",
    [
        "The <b>2024</b>\n  inspection of the Orlen dam found well-worn gates, 40% rust &amp; a leak.",
        'The inspection<sup class="reference"><a href="#n1">[1]</a></sup> of the Orlen dam found that two gates no longer open.',
    ],
    ids=["tags and the marks of a fragment", "a reference mark that is not stored"],
)
def test_link_scrolls_to_its_quote(opened, cli, start, monkeypatch, markup):
    filler = "\n".join(f"Paragraph {number} is about rye dough and its long, cool rise." for number in range(80))
    html = CorpusDocument(id="report", title="Report", text=f"{filler}\nQUOTE\n{filler}").as_html()
    # Its last words stand earlier too, where the link must not stop.
    html = html.replace("QUOTE", f'<span id="quote">{markup}</span>').replace(
        "Paragraph 1 is", "40% rust &amp; a leak. This is", 1
    )
    site = start(LoopbackServer(lambda request: Response(html) if request.path == "/report" else Response("", 404)))
    monkeypatch.setenv("RESEARCH_ALLOW_PRIVATE_URLS", "true")
    # Playwright holds this thread's event loop.
    with ThreadPoolExecutor() as thread:
        result = thread.submit(cli, TOPIC, "--url", f"{site.url}/report", "--no-web", "--format", "html").result()

    page = opened(result.out)
    page.get_by_role("button", name="Citation 1", exact=True).click()
    open_cards(page).get_by_role("link").click()
    page.wait_for_url(f"{site.url}/report*")
    expect(page.locator("#quote")).to_be_in_viewport()
    expect(page.get_by_text("Paragraph 0 ").first).not_to_be_in_viewport()


def test_nothing_is_loaded_or_run_even_if_markup_got_in(opened, start):
    asked = []
    site = start(LoopbackServer(lambda request: asked.append(request.path) or Response("")))
    markup = (
        f'<img src="{site.url}/a.png"><link rel="stylesheet" href="{site.url}/a.css"><script>window.ran = true</script>'
    )
    for html in (render_html(*brief_full_of(markup)), render_html(*one_quote(TOPIC, FINDING, url=site.url)) + markup):
        page = opened(html, java_script_enabled=True)
        page.locator("button").first.focus()
        assert (asked, page.evaluate("window.ran")) == ([], None)
    # Without the policy the same markup does both, so this test can fail.
    assert opened(markup, java_script_enabled=True).evaluate("window.ran")
    assert sorted(asked) == ["/a.css", "/a.png"]
