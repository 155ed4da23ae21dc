"""A study's settings: the keys of its TOML file, the flags of `crowdgauge plan` and the web form's fields."""

from collections.abc import Mapping
from typing import Any

from ...options.analysis import StructureOptions
from ...options.common import SeedOptions
from ...options.crowd import CrowdOptions
from ...options.design import DesignOptions
from ...options.goal import GoalOptions
from ...options.option import Options
from ...options.papers import GridOptions, UtilityOptions
from ...options.power import PowerOptions
from ...options.price import PriceOptions

_PARTS = (CrowdOptions, DesignOptions, GoalOptions, PriceOptions, PowerOptions, UtilityOptions, GridOptions)
KEYS = {
    name: found for part in (*_PARTS, StructureOptions, SeedOptions) for name, found in part.declared.items()
}

# Giving one of these replaces the other.
_RIVALS = {"price": "hourly_pay", "hourly_pay": "price"}


class Settings(dict[str, Any]):
    """The settings that were given, and no defaults, so that flags can be laid over a file. It holds no path."""

    def __getattr__(self, name: str) -> Any:
        return self.get(name) if name in KEYS else object.__getattribute__(self, name)

    def updated(self, values: Mapping[str, Any]) -> "Settings":
        """These settings with those among `values` laid over them."""
        changes = {name: value for name, value in values.items() if name in KEYS and value not in (None, ())}
        if values.get("groups") == ():  # No groups at all, which is not the same as none named.
            changes["groups"] = ()
        return Settings(
            {name: value for name, value in self.items() if _RIVALS.get(name) not in changes} | changes
        )

    def without(self, part: type[Options]) -> "Settings":
        return Settings({name: value for name, value in self.items() if name not in part.declared})
