"""Imported by the fork server alone: what a run would otherwise spend its first seconds on."""

import gc
import os
from importlib import import_module

from footnoted.cli.main import tune_interpreter

_MODULES = (
    "footnoted.cli.asking",
    "footnoted.cli.runs",
    "footnoted.render.markdown",
    "footnoted.replays",
    "footnoted.researcher",
    "footnoted.run_setup",
    "footnoted.llm.agents",
    "anyio._backends._asyncio",
    "genai_prices.data",
    "jsonschema",
    "openai.resources.chat",
    "pydantic_ai.mcp",
    "pydantic_ai.models.test",
    # Each child imports the benchmark's script again.
    f"{__package__}.resilience",
)

tune_interpreter()
os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
for name in _MODULES:
    import_module(name)
# Loads the model that tells languages apart.
import_module("footnoted_tools.text.languages").identify("Warming up")
gc.freeze()
