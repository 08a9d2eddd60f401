"""Invented documents that many tests share."""

from footnoted_evals.corpus import CorpusDocument

TOPIC = "What did the inspection of the Orlen dam find?"
FINDING = "The 2024 inspection of the Orlen dam found that two of the four spillway gates no longer open fully."
COST = "Replacing the gates will cost 41 million crowns."
SEEPAGE = "Seepage at the Orlen dam has been stable since 2019."

NOTES = {
    "dam.md": f"# Orlen dam\n\n## Inspection\n\n{FINDING} {COST}\n\n## Monitoring\n\n{SEEPAGE}\n",
    "bread.md": "# Rye bread\n\nRye dough needs a sour starter and a long, cool rise.\n",
}

PAGES = [
    CorpusDocument(
        id="report",
        title="Orlen dam inspection report",
        text=f"{FINDING} {COST}\n{SEEPAGE}",
        publisher="Orlen water board",
        published="2024-11-02",
    ),
    CorpusDocument(
        id="gazette",
        title="Cracks found at Orlen dam",
        text="Divers on the inspection also found hairline cracks in the east wall of the Orlen dam.",
        publisher="Orlen Gazette",
    ),
    CorpusDocument(id="bread", title="Rye bread", text="Rye dough needs a sour starter and a long, cool rise."),
]


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
