"""Gets the best checker that this machine can have now."""

import asyncio
import os
import threading
from collections.abc import Callable

from footnoted_tools.claims.checker import Checker
from footnoted_tools.local_models.cache import ModelUnavailable
from footnoted_tools.local_models.nli import NLI, load_nli
from footnoted_tools.threads import in_thread

LEXICAL_ONLY = "Claims were checked by the lexical check only, which misses more."


class CheckerLoader:
    """Nothing is downloaded until a claim needs checking."""

    def __init__(self, *, local_models: bool) -> None:
        self.loaded = None if local_models else Checker(limitation=f"{LEXICAL_ONLY} RESEARCH_LOCAL_MODELS is off.")
        self._lock = threading.Lock()

    async def get(self, progress: Callable[[str], None], seconds: float | None = None) -> Checker:
        """After `seconds` the lexical check serves, while the download goes on."""
        try:
            return self.loaded or await asyncio.wait_for(in_thread(lambda: self._load(progress)), seconds)
        except TimeoutError:
            return not_in_time()

    def load_ahead(self, progress: Callable[[str], None]) -> None:
        """In the background, if it has been downloaded."""
        if self.loaded is None and os.path.isdir(NLI.folder):
            threading.Thread(target=self._load, args=(progress,), daemon=True).start()

    def _load(self, progress: Callable[[str], None]) -> Checker:
        with self._lock:
            if self.loaded is None:
                try:
                    nli = load_nli(progress)
                    self.loaded = Checker(nli.infer, is_name=nli.is_name)
                except ModelUnavailable as error:
                    self.loaded = Checker(limitation=f"{LEXICAL_ONLY} {error}")
            return self.loaded


def not_in_time() -> Checker:
    return Checker(limitation=f"{LEXICAL_ONLY} The checker's model was not ready in time. Run: research models")
