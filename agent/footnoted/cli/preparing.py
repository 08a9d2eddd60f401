"""`research models`: slow work, done ahead of the searches that gain from it."""

import argparse

from footnoted.cli.console import DONE, tell
from footnoted.errors import FootnotedError
from footnoted_tools.config import Config
from footnoted_tools.local_models.minilm import EMBEDDER, RERANKER, load_minilm
from footnoted_tools.local_models.nli import NLI, load_nli


def models(parsed: argparse.Namespace) -> int:
    if not Config.load().switch("RESEARCH_LOCAL_MODELS", default=True):
        raise FootnotedError("RESEARCH_LOCAL_MODELS is off, so nothing was downloaded. Unset it first.")
    load_nli(tell)
    print(f"{NLI.repository} is ready in {NLI.folder}")
    for model in (RERANKER, EMBEDDER):
        load_minilm(model, tell)
        print(f"{model.source.repository} is ready in {model.source.folder}")
    return DONE
