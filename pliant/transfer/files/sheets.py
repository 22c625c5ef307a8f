"""The cells of a CSV file, as people, loggers and spreadsheets save them. Nothing here knows what a column means."""

import csv
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.transfer.files.units import is_unit, unit_name

MAX_ROWS = 1_000_000
MAX_BYTES = 400_000_000
UNNAMED = "Unnamed: "
"""With its place, the heading of a column that has none. pandas calls it the same."""

_HEADER_WITHIN = 200
"""Lines of titles and notes that may come before the header."""
_LONGEST_HEADER = 20_000
_LONGEST_QUOTED_ROW = 100_000
"""Below the csv module's limit on a field."""
_LARGEST_NUMBER = 1e30
_SEPARATORS = (",", ";", "\t", "|", None)
"""None is any run of white space."""
_UNDECODED = "\ufffd"
_NOT_UTF8 = "Its encoding is not UTF-8, but perhaps UTF-16 or Windows-1252. Save it as CSV in UTF-8."
_COMMENT = re.compile(r"\s*#(\s|$|[-\da-z])")
"""But not #N/A or #DIV/0!, which are a spreadsheet's errors."""
_HEADER_MARK = re.compile(r"^[# ]*(%+ +)?")
_SPACED_HEADING = re.compile(r'"[^"]*"|\S+(?: [(\[][^\s)\]]*[)\]])?')
"""Where spaces separate, a unit in brackets still belongs to the word before it."""
_PLAIN_NUMBER = re.compile(r"\s*[-+]?\d[\d.]*(e[-+]?\d+)?\s*", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER_START = frozenset("-0123456789")


class Sheet:
    """A header and the rows under it. A column is known by its place, counted from 0."""

    def __init__(self, path: Path, lines: list[str], top: int, separator: str | None) -> None:
        """`lines[top]` is the header."""
        self.path = path
        self._separator = separator
        self._decimal_marks: set[str] = set()
        written = _headings(lines[top], separator)
        self.headings = [heading or f"{UNNAMED}{place}" for place, heading in enumerate(written)]
        filled = _filled_lines(lines, top + 1, separator)
        units = _row_of_units(lines[filled[0]], separator, len(written)) if filled else None
        if units is not None:
            del filled[0]
        self.units = units or [""] * len(written)
        """What a row of units under the header says of each column."""
        if len(filled) > MAX_ROWS:
            raise _too_long(path)
        if not filled:
            raise InputError(f"{path} has a header and no rows. Add the samples.")
        self.rows = np.array(filled) + 1
        """Each row's number in the file, as an editor or a spreadsheet shows it."""
        self._lines = [lines[number] for number in filled]
        self._refuse_labels_like_comments(lines, top)

    def _refuse_labels_like_comments(self, lines: list[str], top: int) -> None:
        """Where the rows begin with a label, a whole row that begins with # may be a comment, or the label `#2`."""
        if _PLAIN_NUMBER.fullmatch(plain_number(_split(self._lines[0], self._separator)[0])):
            return
        for number, line in enumerate(lines[top + 1 :], top + 2):
            cells = _split(line, self._separator) if _COMMENT.match(line) else []
            if len(cells) == len(self.headings) and any(_PLAIN_NUMBER.fullmatch(cell) for cell in cells[1:]):
                raise InputError(
                    f"{self.path}, row {number}: it begins with #, and may be a comment or a row. Delete it, or take "
                    "the # out of its label."
                )

    def refusal(self, problem: str) -> InputError:
        """The error for a problem with the columns, which a header in another encoding may be the cause of."""
        if _UNDECODED in "".join(self.headings):
            return InputError(f"{self.path}: cannot read the header. {_NOT_UTF8} As it was read, {problem}")
        return InputError(f"{self.path}: {problem}")

    def error(self, index: int, problem: str) -> InputError:
        """The error for a problem with the row at `index`."""
        if _UNDECODED in problem:
            return InputError(f"{self.path}, row {self.rows[index]}: cannot read a character. {_NOT_UTF8}")
        return InputError(f"{self.path}, row {self.rows[index]}: {problem}")

    def texts(self, place: int) -> list[str]:
        """A column's cells as they are written; empty where a row ends before it."""
        if self.plain:
            return [line.split(self._separator, place + 1)[place].strip() for line in self._lines]
        return [cells[place].strip() if place < len(cells) else "" for cells in self._cells]

    def numbers(self, place: int) -> Array:
        """A column's cells as numbers. The first that is not one is refused by its row."""
        values = self.plain[place] if place in self.plain else self._parsed(place)
        row = first(~(np.abs(values) < _LARGEST_NUMBER))
        if row is not None:
            raise self.error(row, f"{self.headings[place]} is {values[row]}, not a usable number. Mend that row.")
        if self._separator != "," or place not in self.plain:
            self._refuse_thousands(place, values)
        return values

    @cached_property
    def plain(self) -> dict[int, Array]:
        """By place, the columns of plain numbers, read the quick way. Empty unless every row is plain and whole."""
        width = len(self.headings)
        cells = self._lines[0].split(self._separator)
        places = [place for place, cell in enumerate(cells) if _PLAIN_NUMBER.fullmatch(cell)]
        all_numbers = len(places) == width
        if len(cells) != width or not places or not (all_numbers or self._is_regular()):
            return {}
        try:
            chosen = None if all_numbers else places  # with None, NumPy itself sees to it that the rows are whole
            values = np.loadtxt(self._lines, delimiter=self._separator, comments=None, ndmin=2, usecols=chosen)
        except ValueError:
            return {}
        return dict(zip(places, np.ascontiguousarray(values.T), strict=True))

    def _is_regular(self) -> bool:
        """Whether each row has a cell for each heading, with no quotes and no decimal commas."""
        text = "".join(self._lines)
        if self._separator is None or '"' in text or (self._separator != "," and "," in text):
            return False
        return {line.count(self._separator) for line in self._lines} == {len(self.headings) - 1}

    @cached_property
    def _cells(self) -> list[list[str]]:
        rows = [_split(line, self._separator) for line in self._lines]
        width = len(self.headings)
        for index, cells in enumerate(rows):
            if len(cells) > width and "".join(cells[width:]).strip():
                raise self._miscounted(index, len(cells))
        return rows

    def _parsed(self, place: int) -> Array:
        """Takes quotes and decimal commas."""
        texts = self.texts(place)
        whole_column = "".join(texts)
        marks_before = set(self._decimal_marks)
        self._decimal_marks |= {mark for mark in ".," if mark in whole_column}
        values = np.empty(len(texts))
        for index, text in enumerate(texts):
            if place >= len(self._cells[index]):
                raise self._miscounted(index, len(self._cells[index]))
            if len(self._decimal_marks) > 1:
                marks_before |= {mark for mark in ".," if mark in text}
                if len(marks_before) > 1:
                    raise self.error(index, "numbers have both . and , in them. Save without thousands separators.")
            try:
                values[index] = float(plain_number(text))
            except ValueError:
                problem = f"{self.headings[place]} is {text[:40]!r}, not a number. Mend that row."
                raise self._broken(index, problem) from None
        return values

    def _refuse_thousands(self, place: int, values: Array) -> None:
        """Among whole numbers such as 950, the cell 1,050 or 1.050 may mean either."""
        whole = values == values.round()
        if not (np.abs(values[whole]) >= 100).any():
            return
        texts = self.texts(place)
        marked = [index for index, text in enumerate(texts) if "." in text or "," in text]
        if marked and all(_THOUSANDS.fullmatch(texts[index]) for index in marked):
            problem = f"{self.headings[place]} is {texts[marked[0]]!r} among whole numbers, which may be thousands."
            raise self.error(marked[0], f"{problem} Save without thousands separators, or with more decimals.")

    def _broken(self, index: int, problem: str) -> InputError:
        """The error for a row that cannot be read, of which a line break inside quotes may be the cause."""
        if self._lines[index].count('"') % 2:
            problem = "a quoted cell does not end on the line where it begins. Take the line break out of its text."
        return self.error(index, problem)

    def _miscounted(self, index: int, count: int) -> InputError:
        return self._broken(
            index,
            f"{count} values under {len(self.headings)} headings. Give each column one value; "
            "with decimal commas, separate the columns by semicolons.",
        )


def read_sheet(path: str | Path, count_known: Callable[[Sequence[str]], int], expected: str) -> Sheet:
    """The sheet whose header is the line with the most headings that `count_known`. `expected` shows a good header."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Split it or thin it out.")
        lines = path.read_text("utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(lines) > 3 * MAX_ROWS:  # empty rows and all
        raise _too_long(path)

    most, header = 1, None  # a title may well hold one known word
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        if _may_be_header(line):
            for separator in _SEPARATORS:
                known = count_known(_headings(line, separator))
                if known > most:
                    most, header = known, (number, separator)
    if header is not None:
        return Sheet(path, lines, *header)
    if "\0" in lines[0] or _UNDECODED in lines[0]:
        raise InputError(f"Cannot read the text of {path}. {_NOT_UTF8}")
    raise InputError(f"{path} has no header such as {expected}. Add one, and save the file as CSV in UTF-8.")


def plain_number(cell: str) -> str:
    """A number as Python spells it, from a spreadsheet's spelling."""
    return cell.replace(",", ".").replace("−", "-").strip("'")


def first(wrong: Array) -> int | None:
    """The first row in which anything is `wrong`, if there is one."""
    return int(np.nonzero(wrong)[0][0]) if wrong.any() else None


def _too_long(path: Path) -> InputError:
    return InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Split it or thin it out.")


def _may_be_header(line: str) -> bool:
    """Whether the line has a letter that no number has."""
    return len(line) < _LONGEST_HEADER and "\0" not in line and bool(re.search("[a-df-z]", line, re.IGNORECASE))


def _split(line: str, separator: str | None) -> list[str]:
    if '"' not in line or len(line) > _LONGEST_QUOTED_ROW:
        return line.split(separator)
    if separator is None:
        line, separator = line.strip().replace("\t", " "), " "
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _headings(line: str, separator: str | None) -> list[str]:
    line = _HEADER_MARK.sub("", line)
    cells = _SPACED_HEADING.findall(line) if separator is None else _split(line, separator)
    return [cell.strip("\"' \t\xa0") for cell in cells]


def _filled_lines(lines: list[str], start: int, separator: str | None) -> list[int]:
    """The indices, from `start` on, of the lines that are neither empty nor comments."""
    blank = f' \t"\xa0{separator or ""}'
    return [
        number
        for number, line in enumerate(lines[start:], start)
        if line[:1] in _NUMBER_START or (line.strip(blank) and not _COMMENT.match(line))
    ]


def _row_of_units(line: str, separator: str | None, width: int) -> list[str] | None:
    """Each column's unit, if the line is a row of units or of dashes."""
    if len(line) > _LONGEST_HEADER:
        return None
    cells = [cell.strip("[]() -") for cell in _split(line, separator)]
    units = ["" if cell == "1" else unit_name(cell) for cell in cells]
    stated = [unit for unit in units if unit]
    if len(cells) != width or not all(is_unit(unit) for unit in stated):
        return None
    return units if stated or not any(cells) else None
