"""Derives the tables in src/evenhand/data/names from nomquamgender's data and an English word list.

    pip install --no-deps --target build/nqg nomquamgender==0.1.4
    apt-get install wamerican
    python scripts/derive_names.py build/nqg/nomquamgender/name_data.json /usr/share/dict/american-english

The package is never imported: only its data file is read.
"""

import argparse
import gzip
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "src/evenhand/data/names"
# Below both of these, most entries are misspellings, surnames or two names run together.
MIN_SOURCES = 3
MIN_COUNT = 100


def name_lines(names: dict[str, list]) -> Iterator[str]:
    for name, (sources, count, female_share, *_) in names.items():
        if re.fullmatch(r"[a-z][a-z'-]*[a-z]", name) and (sources >= MIN_SOURCES or count >= MIN_COUNT):
            yield f"{name}\t{count:.0f}\t{female_share * 100:.0f}"


def write_sorted(path: Path, lines: Iterable[str]) -> None:
    ordered = sorted(lines)
    path.write_bytes(gzip.compress("\n".join(ordered).encode("ascii"), mtime=0))
    print(f"{path.name}: {len(ordered):,} lines, {path.stat().st_size:,} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name_data", type=Path, help="nomquamgender's name_data.json")
    parser.add_argument("word_list", type=Path, help="one word a line, with proper nouns capitalised")
    arguments = parser.parse_args()
    write_sorted(FOLDER / "given_names.tsv.gz", name_lines(json.loads(arguments.name_data.read_bytes())))
    words = arguments.word_list.read_text("utf-8").split()
    write_sorted(FOLDER / "english_words.txt.gz", (word for word in words if re.fullmatch("[a-z]{2,}", word)))


if __name__ == "__main__":
    main()
