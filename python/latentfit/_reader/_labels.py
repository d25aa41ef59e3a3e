"""What a column's name, or a run of numbers, says about its role."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .._result import Floats

_EVEN = 1e-3  # steps that agree this well are no accident of a smooth spectrum

_AXIS_UNIT = r"nm|[µμu]m|microns?|cm\W{0,3}[1¹]|1/cm|ppm|ev|m/z"
_AXIS_WORD = (
    r"wave(?:\W?(?:length|number|len|num))?s?|wvl|wl|wn|lambda|λ|raman\W?shift|nanometers"
    r"|wellenl\w+|wellenzahl|longueur d\W?onde|longitud de onda|波长|波数|波長"
)
_AXIS_NAME = re.compile(
    rf"\W*(?:x\W+)?(?:{_AXIS_WORD}|{_AXIS_UNIT}|pixels?)(?:[\W_]+(?:{_AXIS_UNIT}|in))*\W*", re.I
)
_PLAIN = re.compile(r"[-+]?\d{1,20}(?:[.,]\d*)?(?:[eE][-+]?\d\d?\d?)?")
_CHANNEL = re.compile(rf"(.*?)(\d+(?:[.,]\d+)?)([\W_]*(?:{_AXIS_UNIT})\W*|\D*)", re.I)
_UNDERSCORED = re.compile(r"^([xX]\d{3,})_(?=\d+$)")  # X908_1 is 908.1
_CHANNEL_WORD = re.compile(rf"x|band|nir|abs|spc|{_AXIS_WORD}|{_AXIS_UNIT}")
_UNIT = re.compile(
    rf"[(\[].*[)\]]|\W*|{_AXIS_UNIT}|units?:?|a\.?u\.?|abs|counts|°.|\S*%.*"
    r"|\w{1,4}/\w{1,5}|[kmµ]?g|m[lm]",
    re.I,
)
_SAMPLE = r"sample|specimen|especimen|probe|[eé]chantillon|muestra|amostra|campione|样品|样本"
_SAMPLE_ID = re.compile(rf"ids?|(?:{_SAMPLE}) ?(?:id|no|nr|num|number|code)|id (?:{_SAMPLE})|编号")
_OTHER_ID = re.compile(
    rf"id .*|.* id|(?:{_SAMPLE})s?(?: ?names?)?|names?|file ?(?:name)?"
    r"|barcode|lab ?(?:no|nr|number|code)"
)
_GROUPING = re.compile(
    r"\b(?:batch|lot|class|group|site|farm|field|instrument|device|operator|user|type|label"
    r"|variety|cultivar|species|product|set|dataset|fold|project|study|rep|replicate)\b"
)
_BOOKKEEPING = re.compile(
    r"unnamed \d+|index|idx|row(?: ?names?)?|obs|nr|year|yr|jahr|ann[eé]e|año|.* year|date"
    r"|batch|replicate|rep|fold"
)
_SIGNAL = re.compile(
    r"absorb|\babs\b|reflect|transmi|%[tr]|dark|reference|\bref\b|background|sample|target|scope"
    r"|raw|intensity|counts|\bstd|error|uncertainty",
    re.I,
)
_DERIVED = ("absorb", "abs", "reflect", "transmi", "%t", "%r")


def _words(label: str) -> str:
    """`SampleID`, `sample_id` and `Sample.ID` all give "sample id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label))).lower()


def names_axis(label: str) -> bool:
    return bool(_AXIS_NAME.fullmatch(label[:80]))


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell[:80]))


def id_rank(label: str) -> int:
    """2 if the label surely names a column of sample IDs, 1 if it may, 0 if not."""
    words = _words(label[:80])
    if _SAMPLE_ID.fullmatch(words):
        return 2
    return int(bool(_OTHER_ID.fullmatch(words)) and not _GROUPING.search(words))


def is_unnamed(label: str) -> bool:
    """Whether a label is empty, or what pandas and R's readr make of an empty one."""
    return label in ("", "Unnamed: 0", "...1")


def is_bookkeeping(label: str) -> bool:
    """Whether a column by this name numbers or groups the samples, and measures nothing."""
    words = _words(label[:80])
    return bool(_BOOKKEEPING.fullmatch(words) or _OTHER_ID.fullmatch(words) or id_rank(label))


def signal_kind(label: str) -> str | None:
    """The kind of signal that a column of an instrument's export is named after, if any."""
    kinds = [kind.lower() for kind in _SIGNAL.findall(label)]
    return min(kinds, key=lambda kind: not is_derived(kind), default=None)


def is_derived(kind: str | None) -> bool:
    return kind in _DERIVED


def is_consecutive(values: Floats) -> bool:
    return len(values) > 1 and bool(
        np.isfinite(values).all() and values[0] % 1 == 0 and (values[1:] == values[:-1] + 1).all()
    )


def is_counter(values: Floats) -> bool:
    """Whether the values are 0, 1, 2, ... or 1, 2, 3, ..."""
    return is_consecutive(values) and values[0] in (0, 1)


def is_ordered(values: Floats) -> bool:
    """Whether the values rise or fall, but for a few steps, as where detectors overlap."""
    rising, falling = values[1:] > values[:-1], values[1:] < values[:-1]
    return len(values) > 1 and bool(max(rising.mean(), falling.mean()) >= 0.95)


def is_regular(values: Floats, tolerance: float = 0.15) -> bool:
    """Whether, once sorted, most steps are like the step before, as an instrument's are."""
    with np.errstate(all="ignore"):
        steps = np.diff(np.sort(values))
        alike = np.abs(np.diff(steps)) < tolerance * steps[1:]
    return len(values) > 2 and bool(alike.mean() >= 0.8)


def is_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())


def axis_evidence(numbers: Floats, below: Floats) -> int:
    """How surely `numbers` are wavelengths, and no sample like the rows `below`, from 0 to 3."""
    largest = np.abs(np.where(np.isfinite(below), below, 0)).max(0)
    distinct = len(np.unique(numbers)) >= 0.9 * len(numbers)
    apart = bool(distinct and numbers.min() > 1 and (numbers / 8 > largest).mean() >= 0.9)
    ordered, regular = is_ordered(numbers), is_regular(numbers)
    if apart:  # many times larger than anything under them
        if len(numbers) < 3:
            return int(numbers.min() >= 100)
        return 1 if not (ordered or regular) else 2 if len(numbers) < 8 else 3
    if len(numbers) < 3 or not (ordered or regular):
        return 0
    # The wavelengths of a few filters are uneven, but whole and in order, as readings seldom are.
    if ordered and numbers.min() >= 100 and not (numbers % 1).any():
        if not any(map(is_whole, below)):
            return 3 if len(numbers) >= 8 else 2 if len(numbers) >= 5 else 1
        if 5 <= len(numbers) < 8 and not any(map(is_ordered, below)):
            return 1
    alike = (is_regular(row, _EVEN) and is_ordered(row) == ordered for row in below)
    if is_regular(numbers, _EVEN) and 3 * sum(alike) <= len(below):
        return 3 if len(numbers) >= 8 else int(ordered)
    if len(numbers) < 8 or not ordered:
        return 0
    if any(map(is_ordered, below)):
        return int(is_regular(numbers, 0.02) and not any(map(is_regular, below)))
    return 3 if len(numbers) >= 50 or is_regular(numbers, 0.02) else 1


def find_channels(labels: Sequence[str]) -> list[dict[int, float]]:
    """The runs of labels that look like a spectrum's, longest first, as column → number.

    Labels form a run if they differ in their number alone. Names such as K232 and K270 do too,
    so the less the rest of the label says about wavelengths, the longer the run must be.
    """
    runs: dict[str, dict[int, float]] = defaultdict(dict)
    for j, label in enumerate(labels):
        if _PLAIN.fullmatch(label):
            runs[""][j] = float(label.replace(",", "."))
        elif match := _CHANNEL.fullmatch(_UNDERSCORED.sub(r"\1.", label[:80])):
            prefix, number, suffix = match.groups()
            affix = re.sub(r"^[\W_]+|[\W_]+$", "", f"{prefix} {suffix}").lower()
            unit_only = re.fullmatch(_AXIS_UNIT, affix)
            sign = -1 if unit_only and prefix == "-" else 1
            runs["" if unit_only else affix][j] = sign * float(number.replace(",", "."))

    def is_spectrum(affix: str, numbers: Floats) -> bool:
        if len(numbers) >= 10 or not affix:
            return len(numbers) >= 2
        if _CHANNEL_WORD.fullmatch(affix) or re.search(rf"\b(?:{_AXIS_UNIT})$", affix):
            return len(numbers) >= 2 and numbers.min() >= 100
        years = is_consecutive(numbers) and 1900 < numbers[0] < 2100
        return len(numbers) >= 3 and numbers.min() >= 100 and not years

    found = [run for affix, run in runs.items() if is_spectrum(affix, numbers_of(run))]
    return sorted(found, key=len, reverse=True)


def numbers_of(run: dict[int, float]) -> Floats:
    return np.array(list(run.values()))


def is_wavelength(label: str) -> bool:
    """Whether a label on its own says that it is a wavelength, as "900 nm" and "X900" do."""
    match = _CHANNEL.fullmatch(label[:80].lower())
    if not match or float(match[2].replace(",", ".")) < 100:
        return False
    return any(_CHANNEL_WORD.fullmatch(affix.strip(" ._()[]")) for affix in (match[1], match[3]))
