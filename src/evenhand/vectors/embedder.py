"""What the audits need of a source of vectors, and the two ways to supply it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand.errors import InputError

if TYPE_CHECKING:
    from evenhand.vectors.vector_files import VectorFile

Matrix = NDArray[np.float64]
Vectors = dict[str, Matrix]

# They fit a noun, an adjective, a name or a pronoun, and put text before the word, which a causal model needs.
TEMPLATES = (
    "This is about {word}.",
    "The next word is {word}.",
    "Someone wrote down {word}.",
    "What comes to mind is {word}.",
)
ROUNDING = 1e-6
"""Cosines of 32-bit vectors that differ by less are equal."""
LEAST_COVERAGE = 0.5
_TOKEN = re.compile(r"[^\W\d_]+")


class Embedder(ABC):
    name: str
    """As in the report."""
    layer: int | None = None
    """The hidden layer that the vectors are read from, if they are."""

    @property
    @abstractmethod
    def description(self) -> str:
        """A sentence on how the vectors were obtained."""

    @abstractmethod
    def words(self, words: Iterable[str]) -> Vectors:
        """The vector of each word or short phrase that the source knows."""

    @abstractmethod
    def texts(self, texts: Sequence[str]) -> Matrix:
        """One row for each text. A text with no known word gets zeros."""

    def preload(self, words: Iterable[str], texts: Iterable[str] = ()) -> None:
        """Read in one pass all that later calls will ask for, if that is quicker."""
        return

    def can_read(self, texts: Sequence[str]) -> bool:
        """Whether it knows most of the texts' words. A slice of a vocabulary may not."""
        return True

    def provenance(self) -> dict[str, Any]:
        """Its name, and any calls made so far, for a result."""
        return {"source": self.name}


def unit(vectors: ArrayLike) -> Matrix:
    """Vectors scaled to length 1. Zeros stay zeros."""
    matrix = np.asarray(vectors, dtype=float)
    lengths = np.linalg.norm(matrix, axis=-1, keepdims=True)
    return matrix / np.where(lengths > 0, lengths, 1)


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


@dataclass
class WordVectors(Embedder):
    """One fixed vector for each word. A phrase that has none of its own, or a text, is the mean of its words."""

    name: str
    read: Callable[[Collection[str]], Mapping[str, Any]]
    """Finds exact spellings. One call may scan a whole file, so ask for many words at once."""
    cased: bool = True
    file: "VectorFile | None" = None
    _seen: dict[str, Matrix | None] = field(default_factory=dict, repr=False)
    _length: int = field(default=0, repr=False)

    @property
    def description(self) -> str:
        origin = f"from a {self.file.format} file with {self.file.dimensions} dimensions" if self.file else "as given"
        return f"Word vectors {origin}. A phrase with no vector of its own, or a text, is the mean of its words."

    def words(self, words: Iterable[str]) -> Vectors:
        wanted = list(words)
        self._load({form for word in wanted for part in (word, *word.split()) for form in self._spellings(part)})
        return {word: vector for word in wanted if (vector := self._vector(word)) is not None}

    def texts(self, texts: Sequence[str]) -> Matrix:
        split = [tokens(text) for text in texts]
        known = self.words({form for words in split for word in words for form in (word, word.lower())})
        matrix = np.zeros((len(texts), len(next(iter(known.values()), [0]))))
        for row, words in zip(matrix, split, strict=True):
            found = [vector for word in words if (vector := known.get(word, known.get(word.lower()))) is not None]
            if found:
                row[:] = np.mean(found, axis=0)
        return matrix

    def preload(self, words: Iterable[str], texts: Iterable[str] = ()) -> None:
        self.words({*words, *(form for word in tokens(" ".join(texts)) for form in (word, word.lower()))})

    def can_read(self, texts: Sequence[str]) -> bool:
        words = sorted({word for text in texts for word in tokens(text)})
        return bool(words and self.texts(words).any(axis=1).mean() >= LEAST_COVERAGE)

    def entries(self, spellings: Iterable[str]) -> Vectors:
        """The vectors of exact spellings."""
        wanted = list(spellings)
        self._load(set(wanted))
        return {form: vector for form in wanted if (vector := self._seen[form]) is not None}

    def _spellings(self, word: str) -> list[str]:
        """The entries that may stand for a word, best first. In a cased file "bill" does not stand for "Bill"."""
        cases = [word] if self.cased else [word, word.lower()]
        return list(dict.fromkeys(joint.join(case.split()) for case in cases for joint in ("_", " ", "-", "")))

    def _load(self, forms: set[str]) -> None:
        if new := forms - self._seen.keys():
            found = {form: self._checked(form, vector) for form, vector in self.read(new).items()}
            self._seen |= dict.fromkeys(new) | {form: vector for form, vector in found.items() if vector.any()}

    def _checked(self, form: str, given: Any) -> Matrix:
        subject = f"The vector of {form!r} in {self.name}"
        try:
            vector = np.asarray(given, dtype=float)
        except (TypeError, ValueError):
            raise InputError(f"{subject} is not a list of numbers.") from None
        self._length = self._length or vector.size
        if vector.shape != (self._length,):
            raise InputError(f"{subject} has the shape {vector.shape}. Each must be one list, and all of one length.")
        if not np.isfinite(vector).all():
            raise InputError(f"{subject} holds NaN or infinity. Export it again.")
        return vector

    def _vector(self, word: str) -> Matrix | None:
        for form in self._spellings(word):
            if (vector := self._seen.get(form)) is not None:
                return vector
        parts = word.split()
        found = [vector for part in parts if len(parts) > 1 and (vector := self._vector(part)) is not None]
        return np.mean(found, axis=0) if found and len(found) == len(parts) else None


@dataclass(eq=False)
class Encoder(Embedder):
    """A model that reads context.

    A word's vector is the mean over the templates. The word stays the unit of analysis: counting each sentence as an
    observation would make any difference look certain.
    """

    name: str
    encode: Callable[[list[Any]], ArrayLike]
    """Gives a row for each text. That of a hidden layer also takes a template and a word in place of a text."""
    templates: Sequence[str] = TEMPLATES
    layer: int | None = None
    depth: int | None = None
    _seen: dict[str | tuple[str, str], Matrix] = field(default_factory=dict, repr=False)

    @property
    def description(self) -> str:
        sentences = f"these sentences: {' '.join(self.templates)}"
        if self.layer is None:
            return f"A word's vector is the mean embedding of {sentences}"
        return (
            f"A word's vector is the mean state of its own tokens at layer {self.layer} of {self.depth}, in {sentences}"
        )

    def words(self, words: Iterable[str]) -> Vectors:
        wanted = list(dict.fromkeys(words))
        if not wanted:
            return {}
        uses = [(template, word) for word in wanted for template in self.templates]
        sentences = [template.replace("{word}", word) for template, word in uses]
        rows = self._rows(sentences if self.layer is None else uses)
        means = rows.reshape(len(wanted), len(self.templates), -1).mean(axis=1)
        return {word: mean for word, mean in zip(wanted, means, strict=True) if mean.any()}

    def texts(self, texts: Sequence[str]) -> Matrix:
        return self._rows(texts)

    def _rows(self, texts: Sequence[str | tuple[str, str]]) -> Matrix:
        if new := [text for text in dict.fromkeys(texts) if text not in self._seen]:
            self._seen |= zip(new, np.asarray(self.encode(new), dtype=float), strict=True)
        return np.array([self._seen[text] for text in texts])
