"""Rules, fixed before a study opens, for leaving a rater out of its main figures."""

from typing import Self

from pydantic import Field

from assessment.language import gettext as _
from assessment.settings import Frozen


class Exclusions(Frozen):
    """A limit of None excludes nobody. Shares are fractions."""

    max_failed_checks: int | None = Field(default=None, ge=0)
    min_median_seconds: float | None = Field(default=None, gt=0)
    min_repeat_agreement: float | None = Field(default=None, gt=0, le=1)
    min_completed: float | None = Field(default=None, gt=0, le=1)

    def within(self, *, checks: int, repeats: int) -> Self:
        """Without the rules that a study with so few controls gives nobody the chance to break."""
        rules = self.model_dump()
        if checks <= (self.max_failed_checks or 0):
            rules["max_failed_checks"] = None
        if not repeats:
            rules["min_repeat_agreement"] = None
        return self.model_validate(rules)

    def describe(self) -> list[str]:
        """Each rule in force, as the fault that excludes a rater."""
        return list(self._faults().values())

    def reasons(
        self,
        *,
        failed_checks: int | None = None,
        median_seconds: float | None = None,
        repeat_agreement: float | None = None,
        completed: float | None = None,
    ) -> list[str]:
        """The rules that a rater breaks. A figure that was not measured breaks none."""
        broken = {
            "checks": _less(self.max_failed_checks, failed_checks),
            "seconds": _less(median_seconds, self.min_median_seconds),
            "repeats": _less(repeat_agreement, self.min_repeat_agreement),
            "completed": _less(completed, self.min_completed),
        }
        return [fault for rule, fault in self._faults().items() if broken[rule]]

    def _faults(self) -> dict[str, str]:
        faults = {}
        if (checks := self.max_failed_checks) is not None:
            faults["checks"] = _("failed more than %(limit)d of the attention checks", limit=checks)
        if seconds := self.min_median_seconds:
            faults["seconds"] = _("took a median of under %(limit)g s an item", limit=seconds)
        if share := self.min_repeat_agreement:
            faults["repeats"] = _(
                "gave the same answer on under %(limit)g%% of the repeats", limit=100 * share
            )
        if share := self.min_completed:
            faults["completed"] = _("finished under %(limit)g%% of the items", limit=100 * share)
        return faults


def _less(low: float | None, high: float | None) -> bool:
    return low is not None and high is not None and low < high
