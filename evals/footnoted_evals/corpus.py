"""The documents of a suite, and the files and pages that they are offered as."""

from html import escape

from pydantic import BaseModel

from footnoted_evals.jsonl import Id

_PAGE = """<!doctype html>
<html><head><meta charset="utf-8"><title>{title}</title>{metadata}</head>
<body>
<nav><a href="/">Home</a> <a href="/latest">Latest</a> <a href="/about">About us</a></nav>
<main><article><h1>{title}</h1>
{paragraphs}
</article></main>
<footer><p>We use cookies to run this site. Subscribe to our newsletter.</p></footer>
</body></html>
"""


class CorpusDocument(BaseModel):
    id: Id
    title: str = ""
    text: str
    publisher: str | None = None
    published: str | None = None

    def as_html(self) -> str:
        metadata = {"og:site_name": self.publisher, "article:published_time": self.published}
        return _PAGE.format(
            title=escape(self.title),
            metadata="".join(
                f'<meta property="{name}" content="{escape(value)}">' for name, value in metadata.items() if value
            ),
            paragraphs="\n".join(f"<p>{escape(line)}</p>" for line in self.text.split("\n") if line.strip()),
        )
