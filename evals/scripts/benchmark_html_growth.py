"""Measures how the time and memory of `extract_html` grow when a page is ten times as large, and its refusals.

python evals/scripts/benchmark_html_growth.py
"""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from footnoted_tools import extract_html
from footnoted_tools.errors import ToolFailure

_SENTENCE = 'Gauge {0} on the <a href="/river/{0}">river</a> read <b>{0} cm</b>, which is above its usual level. '


def _article(size: int) -> str:
    return "".join(f"<h2>Part {n}</h2><p>{_SENTENCE.format(n) * 5}</p>" for n in range(size))


_SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "Article, sections": (_article, 500),
    "Table, rows": (lambda size: "<table><tr>" + "<th>Gauge" * 10 + f"<tr>{'<td>12.5' * 10}" * size, 5_000),
    "Table, columns": (lambda size: f"<table><tr>{'<th>Gauge' * size}" + f"<tr>{'<td>12.5' * size}" * 20, 1_000),
    "List, items": (lambda size: "<ul>" + "".join(f"<li>{_SENTENCE.format(n)}" for n in range(size)), 5_000),
    "One paragraph, sentences": (lambda size: "<p>" + "".join(map(_SENTENCE.format, range(size))), 5_000),
    "Nesting, levels": (lambda size: "".join(f"<div><p>{_SENTENCE.format(n)}</p>" for n in range(size)), 800),
    "Nested tables, levels": (lambda size: f"<table><tr><td>{_SENTENCE}" * size, 250),
}
_PAST_LIMITS: dict[str, Callable[[], str]] = {
    "3 million tags": lambda: "<br>" * 3_000_000,
    "200,000 levels": lambda: "<div>" * 200_000,
    "5,000 unclosed fonts": lambda: "".join(f"<p><font size={n}>a</p>" for n in range(5000)),
}


def main() -> None:
    print("| Page | Size | Seconds | MB | Ten times the size: time | memory |\n|---|---|---|---|---|---|")
    # A process for each, since peak memory never falls.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name, (_, size) in _SHAPES.items():
            (seconds, megabytes), (longer, more) = pool.map(_cost, [name] * 2, [size, size * 10])
            growth = f"{longer / seconds:.1f} | {more / max(megabytes, 1):.1f}"
            print(f"| {name} | {size:,} | {seconds:.2f} | {megabytes:.0f} | {growth} |")
    for name, make in _PAST_LIMITS.items():
        html, started = make(), time.process_time()
        try:
            extract_html(html)
        except ToolFailure as failure:
            print(f"{name}: refused in {time.process_time() - started:.2f} s. {failure.message}")
        else:
            raise SystemExit(f"{name}: not refused")


def _cost(name: str, size: int) -> tuple[float, float]:
    extract_html(_article(5))
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    html, started = _SHAPES[name][0](size), time.process_time()
    extract_html(html).document()
    return time.process_time() - started, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


if __name__ == "__main__":
    main()
