"""The numbers of users or of items, by their IDs."""

from collections import Counter
from collections.abc import Iterable

from driftcal.datasets.ids import UUID_DIGITS, canonical_forms

#: The number of an ID that an index lacks.
UNKNOWN = -1


class IdIndex:
    """It matches IDs as `datasets.ids.Matcher` does, but finds one at once, and can grow."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = list(ids)
        self._numbers = {text: number for number, text in enumerate(self.ids)}
        #: Whether a new ID such as 11.0 stays as it is. If not, it is the 11 that a float spelled.
        self._keeps_points = any("." in text for text in self.ids)
        # An ID is also found by its canonical form, unless another ID has the same one.
        forms = canonical_forms(self.ids)
        if forms != self.ids:
            counts = Counter(forms)
            for number, form in enumerate(forms):
                if counts[form] == 1:
                    self._numbers.setdefault(form, number)

    def __len__(self) -> int:
        return len(self.ids)

    def numbers(self, ids: list[str]) -> list[int]:
        """Return each ID's number, or `UNKNOWN`."""
        numbers = [self._numbers.get(text, UNKNOWN) for text in ids]
        missed = [place for place, number in enumerate(numbers) if number == UNKNOWN]
        forms = canonical_forms([ids[place] for place in missed])
        for place, form in zip(missed, forms, strict=True):
            numbers[place] = self._numbers.get(form, UNKNOWN)
        return numbers

    def add(self, ids: list[str]) -> list[int]:
        """Return each ID's number, after giving the next ones to the new IDs in their order."""
        numbers = self.numbers(ids)
        new = [place for place, number in enumerate(numbers) if number == UNKNOWN]
        for place, form in zip(new, canonical_forms([ids[place] for place in new]), strict=True):
            if form not in self._numbers:
                self._numbers[form] = len(self.ids)
                is_float = form.lstrip("-").isdigit() and len(ids[place]) < UUID_DIGITS
                self.ids.append(form if is_float and not self._keeps_points else ids[place])
            numbers[place] = self._numbers[ids[place]] = self._numbers[form]
        return numbers
