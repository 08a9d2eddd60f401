import pytest

from footnoted_evals.loopback.server import Response


class Web:
    """Sites that differ by port, and a search that lists their pages in the order of publishing."""

    def __init__(self, site):
        self._site = site
        self.listed = []
        self.pages = {}
        self.search = site(
            lambda request: Response.json({"results": [{"url": url, "title": "A page"} for url in self.listed]})
        )

    def publish(self, content, *, beside=None, listed=True):
        """`content` is paragraphs, a response, or a function that gives one. `beside` is a page of the same site."""
        if beside:
            origin = beside.rpartition("/")[0]
        else:
            origin = self._site(lambda request: self._answer(origin + request.path)).url
        url = f"{origin}/{len(self.pages)}"
        self.pages[url] = content
        self.listed += [url] * listed
        return url

    def _answer(self, url):
        content = self.pages[url]() if callable(self.pages[url]) else self.pages[url]
        if isinstance(content, Response):
            return content
        paragraphs = "".join(f"<p>{line}</p>" for line in content.splitlines())
        return Response(f"<html><title>Orlen dam</title><body><article>{paragraphs}</article></body></html>")


@pytest.fixture
def web(site):
    return Web(site)


@pytest.fixture
def packs(tools, web):
    """Starts a server over that web. Every one of a test shares a data folder."""
    usual = {"searxng_url": web.search.url, "providers": ("searxng",), "local_models": False}
    return lambda **settings: tools(**usual | settings)
