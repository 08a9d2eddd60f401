"""How the time and memory of reading a PDF grow with its pages: python evals/scripts/benchmark_pdf.py FILE.pdf

Each size is made by repeating the file's pages, and is read in a fresh worker. Memory is measured on Linux only.
"""

import io
import sys
import time
from pathlib import Path

import pypdfium2

from footnoted_tools.reading.isolation import Pool


def with_pages(path: str, count: int) -> bytes:
    source, made = pypdfium2.PdfDocument(path), pypdfium2.PdfDocument.new()
    for done in range(0, count, len(source)):
        made.import_pages(source, list(range(min(len(source), count - done))))
    made.save(buffer := io.BytesIO())
    return buffer.getvalue()


def measured_read(data: bytes) -> tuple[float, float, int]:
    """CPU seconds, the worker's peak memory in MB, and characters."""
    from footnoted_tools.reading.pdf import read_pdf

    started = time.process_time()
    chars = len(read_pdf(data).readable)
    status = Path("/proc/self/status")
    peak = int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024 if status.exists() else 0
    return time.process_time() - started, peak, chars


def main(path: str) -> None:
    print("| Pages | Characters | CPU seconds | Peak MB |\n|---|---|---|---|")
    for count in (30, 300, 3000):
        pool = Pool()
        seconds, peak, chars = pool.run("benchmark_pdf:measured_read", with_pages(path, count), seconds=600)
        pool.close()
        print(f"| {count:,} | {chars:,} | {seconds:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    main(sys.argv[1])
