"""The file of topics."""

from pathlib import Path

from footnoted.errors import FootnotedError
from footnoted_tools.reading.formats import read_text_file


def read_topics(path: Path) -> list[str]:
    text = read_text_file(path)
    # Files that were joined together have a byte order mark at each seam.
    lines = (line.strip().strip("\ufeff").strip() for line in text.split("\n"))
    topics = [line for line in lines if any(char.isalnum() for char in line)]
    if not topics:
        raise FootnotedError(f"{path} holds no topics. Write one on each line.")
    return topics
