"""What a user has said about the text: a pattern, a check digit, the countries of plates."""

from collections.abc import Sequence

from shapesieve.core.errors import OptionError
from shapesieve.text.decode.check_digits import CHECKS
from shapesieve.text.decode.formats import country_codes
from shapesieve.text.decode.patterns import Pattern

Countries = str | Sequence[str] | None


class Rules:
    def __init__(
        self, pattern: str | None = None, check: str | None = None, country: Countries = None
    ) -> None:
        if check is not None and not (isinstance(check, str) and check in CHECKS):
            raise OptionError(f"check must be one of {', '.join(CHECKS)}, not {check!r}")
        self.pattern, self.check, self.countries = pattern, check, country_codes(country)
        self._own = None if pattern is None else Pattern(pattern)
        self._form = Pattern(CHECKS[check].form) if check else None
        leading = self._own or self._form
        self.binding = leading is not None
        """Whether some texts are ruled out. Countries only make some likelier."""
        free = leading is not None and leading.finds_fields
        self.starts_anywhere = free and not (pattern or "").startswith(("^", r"\A"))
        self.ends_anywhere = free and not (pattern or "").endswith(("$", r"\Z"))

    def allows(self, text: str, whole: bool) -> bool:
        """Whether the text obeys or, if it is not `whole`, could go on to obey."""
        if self._own and not self._own.allows(text, whole):
            return False
        if not (self._form and self.check):
            return True
        code = text.replace(" ", "").replace("-", "")
        return self._form.allows(code, whole) and (not whole or CHECKS[self.check].agrees(code))

    def fields(self, text: str) -> dict[str, str]:
        checked = self._form.fields(text.replace(" ", "").replace("-", "")) if self._form else {}
        return checked | (self._own.fields(text) if self._own else {})


NO_RULES = Rules()
