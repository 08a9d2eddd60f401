"""The walls here are written for these tests, after the markup that their vendors use. None was saved from a site."""

import pytest

from footnoted_evals.loopback.server import Response
from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.formats import read_document
from footnoted_tools.web.walls import refuse_wall
from tests.tools_server.helpers import redirect

FACT = "<p>The Orlen dam is 40 metres high and holds the water of three valleys.</p>"
PASSWORD = '<form><label>Email</label><input name=u><label>Password</label><input type="password"></form>'
SCRIPT = '<script src="/app.js"></script>'
PLEA = "<noscript>You need to enable JavaScript to run this app.</noscript>"
MENU = '<nav><a href="/">Home</a> <a href="/about">About</a></nav>'
FOOTER = "<footer>© 2030 Orlen Gazette. All rights reserved.</footer>"


def page(title, body):
    return f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"


WALLS = {
    "robot test": {
        "cloudflare": page("Just a moment...", "<h1>orlen.example</h1><script>window._cf_chl_opt={}</script>"),
        "cloudflare in thai": page("รอสักครู่...", '<p id="challenge-error-text">เปิดใช้งานเพื่อดำเนินการต่อ</p>'),
        "cloudflare block": page(
            "Attention Required! | Cloudflare",
            "<h1>Sorry, you have been blocked</h1><p>You are unable to access orlen.example</p>"
            "<p>Several things can set this off, among them a certain word or malformed data.</p>",
        ),
        "akamai": page(
            "Access Denied",
            '<h1>Access Denied</h1>You don\'t have permission to access "http://orlen.example/" on this server.'
            "<p>Reference #18.2d351ab8</p>",
        ),
        "datadome": page("orlen.example", '<script src="https://ct.captcha-delivery.com/c.js"></script>'),
        "perimeterx": page("Orlen", '<div id="px-captcha"></div><p>Hold the button until it turns green.</p>'),
        "imperva": page("", '<iframe src="/_Incapsula_Resource?id=1"></iframe>'),
        "anubis": page("Hello", f'<script id="anubis_challenge" type="application/json">{{}}</script>{FACT * 12}'),
        "google": page("Search", "<div>Our systems have detected unusual traffic from your computer network.</div>"),
        "no markup": page("Orlen", f"{MENU}<h1>Please verify you are a human</h1><p>This helps keep us safe.</p>"),
        "title alone": page("Are you a robot?", "<h1>Are you a robot?</h1>"),
        "widget alone": page("Orlen", '<form><div class="g-recaptcha"></div><button>Go on</button></form>'),
        "plain text": "Your request has been blocked. Try later.",
        "german": page("Orlen", "<p>Bitte bestätigen Sie, dass Sie ein Mensch sind.</p>"),
        "french": page("Orlen", "<p>Veuillez confirmer que vous n\u2019êtes pas un robot.</p>"),
        "spanish": page("Orlen", "<p>Verifica que eres un ser humano para continuar.</p>"),
        "russian": page("Ой!", "<p>Подтвердите, что вы не робот.</p>"),
        "chinese": page("Orlen", "<p>请完成下方验证后继续操作。</p>"),
        "japanese": page("Orlen", "<p>人間であることを確認してください。</p>"),
        "korean": page("Orlen", "<p>사람인지 확인하십시오.</p>"),
        "arabic": page("Orlen", "<p>تحقق من أنك إنسان</p>"),
    },
    "login": {
        "form": page("Orlen", f"{MENU}{PASSWORD}<a href=/reset>Forgot your password?</a>{FOOTER}"),
        "form and sales talk": page("Sign in | Orlen", f"<h1>Welcome back</h1>{FACT * 3}{PASSWORD}"),
        "no form": page("Orlen forum", "<p>You must be logged in to view this topic.</p>"),
        "link": page("Dam report", '<h1>Dam report</h1><p>Please <a href="/in">sign in</a> to continue.</p>'),
        "german": page("Anmelden", f"<p>Schön, dass Sie wieder bei uns sind.</p>{PASSWORD}"),
        "chinese": page("论坛", "<p>请先登录。</p>"),
    },
    "paywall": {
        "teaser": page("Dam", f"<article>{FACT * 2}<p>Subscribe to continue reading.</p></article>"),
        "overlay": page(
            "Dam",
            f'<article>{FACT * 2}</article><div class="paywall modal">This article is for subscribers only.</div>',
        ),
        "french": page("Barrage", f"<article>{FACT}<p>Cet article est réservé aux abonnés.</p></article>"),
    },
    "consent": {
        "consent": page(
            "Before you continue",
            "<h1>Before you continue to Orlen</h1><p>We use cookies and data to run our services and to show you "
            "personalised ads.</p><form><button>Reject all</button><button>Accept all</button></form>",
        ),
    },
}
SHELLS = {
    "plea and mount": page("Orlen dam monitor", f'{PLEA}<div id="root"></div>{SCRIPT}'),
    "menu and footer": page("Orlen", f'{MENU}{PLEA}<div id="app"></div>{FOOTER}{SCRIPT}'),
    "loading": page("Orlen", f"<app-root>Loading...</app-root>{SCRIPT}"),
    "loading with no known mount": page("Orlen", f"<div id=x>Loading…</div>{SCRIPT}"),
    "plea on show": page("Orlen", f"<p>This site requires JavaScript.</p>{SCRIPT}"),
    "german": page("Orlen", f"<noscript>Bitte aktivieren Sie JavaScript.</noscript><div id=x></div>{SCRIPT}"),
}
PAGES = {
    "one line": page("Status", "<p>Open.</p>"),
    "one line with scripts": page("Status", f'<div id="root"><p>Gate 2 is shut.</p></div>{SCRIPT}'),
    "rendered on the server": page("Dam", f'{PLEA}<div id="root">{FACT}</div>{SCRIPT}'),
    "empty widget": page("Dam", f'{FACT}{PLEA}<div id="app"></div>{SCRIPT}'),
    "comments need scripts": page("Dam", f"{FACT}<p>Please enable JavaScript to view the comments.</p>{SCRIPT}"),
    "login beside it": page("Dam", f"<main>{FACT}</main><div>{PASSWORD}</div>"),
    "login to comment": page("Dam", f"{FACT}<p>You must be logged in to post a comment.</p>"),
    "contact form": page("Contact", f'{FACT}<form><div class="g-recaptcha"></div></form>'),
    "sensor scripts": page(
        "Dam",
        f'{FACT}<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'
        '<script src="/_Incapsula_Resource?x=1"></script>',
    ),
    "cookie banner": page("Dam", f"<main>{FACT}</main><div>We use cookies. <button>Accept all</button></div>"),
    "cookie policy": page("Cookie policy", "<p>We use cookies to keep your language.</p><button>Accept</button>"),
    "hidden paywall": page("Dam", f"{FACT}<div hidden>Subscribe to continue reading.</div>"),
    "about captchas": page("CAPTCHA", "<p>A CAPTCHA asks you to verify that you are human, to keep bots out.</p>"),
    "quoting a wall": page(
        "Bot walls", '<p>"Checking your browser before accessing the site" is what Cloudflare shows to bots.</p>'
    ),
    "challenge markup as code": page(
        "Spotting walls", "<p>Look for this.</p><pre>&lt;script&gt;window._cf_chl_opt={}&lt;/script&gt;</pre>"
    ),
    "about logging in": page(
        "Log in", "<h1>Log in</h1><p>Enter your password, then choose Sign in to continue. A session lasts a day.</p>"
    ),
    "about an error": page(
        "Access denied", "<h1>Access denied</h1><p>MySQL gives error 1045 when the user or the host does not match.</p>"
    ),
    "about scripts": page("Enabling scripts", "<p>To enable JavaScript, open the settings of your browser.</p>"),
    "about scripts, with scripts": page(
        "Scripts", f"<p>Most single-page apps require JavaScript, so a crawler sees an empty page.</p>{SCRIPT}"
    ),
    "a long article with every sign": page("Just a moment", f"{FACT * 60}<p>Verify you are human.</p>{PASSWORD}"),
    "short chinese": page("验证码", "<p>验证码是一种区分用户是计算机还是人的程序。</p>"),
}


def refusal(source):
    try:
        refuse_wall(read_document(source.encode()))
    except ToolFailure as failure:
        return failure.code, failure.details.get("wall")
    return None


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in WALLS for name in WALLS[kind]])
def test_a_wall_is_named(kind, name):
    assert refusal(WALLS[kind][name]) == ("PAGE_BLOCKED", kind)


@pytest.mark.parametrize("name", SHELLS)
def test_a_shell_is_empty(name):
    assert refusal(SHELLS[name]) == ("EMPTY_CONTENT", None)


@pytest.mark.parametrize("name", PAGES)
def test_a_real_page_is_let_through(name):
    assert refusal(PAGES[name]) is None


@pytest.mark.anyio
@pytest.mark.parametrize("source", [WALLS["robot test"]["google"], SHELLS["loading"]], ids=["wall", "shell"])
async def test_a_wall_is_content_in_no_format_and_is_not_cached(tools, site, source):
    replies = [Response(FACT), Response(source), Response(source)]
    web, server = site(lambda _: replies.pop()), tools()
    for arguments in ({"format": "raw"}, {"start_index": 5}):
        assert "try another source" in (await server.error("fetch_page", url=web.url, **arguments))["message"]
    assert "40 metres" in (await server.call("fetch_page", url=web.url))["content"]


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("status", "header"), [(403, {"cf-mitigated": "challenge"}), (202, {"x-amzn-waf-action": "challenge"})]
)
async def test_a_header_can_announce_the_challenge(tools, site, status, header):
    error = await tools().error("fetch_page", url=site(Response(FACT, status, headers=header)).url)
    assert error["code"] == "PAGE_BLOCKED"


@pytest.mark.anyio
async def test_a_redirect_to_a_login_is_a_wall_and_one_to_a_chapter_on_logins_is_not(tools, site):
    moved = {"/report": "/login?next=/report", "/old": "/manual/login"}
    web = site(lambda request: redirect(moved[request.path]) if request.path in moved else Response(FACT * 9))
    assert (await tools().error("fetch_page", url=f"{web.url}/report"))["code"] == "PAGE_BLOCKED"
    assert (await tools().call("fetch_page", url=f"{web.url}/old"))["final_url"] == f"{web.url}/manual/login"
