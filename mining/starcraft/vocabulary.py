"""Classification of StarCraft II's units, upgrades and commands as actions, and the presets."""

import re
from collections.abc import Collection, Container
from dataclasses import replace

from mining.schema.records import record
from mining.starcraft.names import normalize_upgrade_name
from mining.starcraft.replay_format import UNIT_KIND


@record
class Preset:
    """A named set of encoding defaults."""

    kinds: list[str]
    ignore: list[str]
    occurrences: bool = False


_BUILD = Preset(kinds=["building", "addon", "morph"], ignore=["Pylon", "SupplyDepot"])
# The two encodings of Bosc et al.
PRESETS = {
    "build": _BUILD,
    "build+upgrade+occurrence": replace(_BUILD, kinds=[*_BUILD.kinds, "upgrade"], occurrences=True),
}

_DISTINCTIVE_ACTIONS = {
    "Pylon",
    "Assimilator",
    "SupplyDepot",
    "OrbitalCommand",
    "SpawningPool",
    "Extractor",
}
_MIN_MEDIAN_SECONDS, _MAX_MEDIAN_SECONDS = 30, 7200
RACES = {"Terr": "Terran", "Prot": "Protoss", "Zerg": "Zerg"}
TOWN_HALLS = {"CommandCenter": "Terran", "Nexus": "Protoss", "Hatchery": "Zerg"}
LEAGUES = dict(
    enumerate(("bronze", "silver", "gold", "platinum", "diamond", "master", "grandmaster"), 1)
)
WORKERS, ARMY_VALUE = "Workers", "ArmyValue"
# A prerequisite of every building in REQUIRED_BUILDINGS.
CYBERNETICS_CORE = "CyberneticsCore"
# It is always built far from the owner's bases, so it is never a proxy.
NYDUS_WORM = "NydusCanal"
COMMAND_CENTER, CENTER_MORPHS = "CommandCenter", ("OrbitalCommand", "PlanetaryFortress")

# The race of each morphed building.
MORPHS = {
    **dict.fromkeys(CENTER_MORPHS, "Terran"),
    **dict.fromkeys(("Lair", "Hive", "GreaterSpire"), "Zerg"),
}
# fmt: off
_ARMY_UNITS = {
    "Marine", "Marauder", "Reaper", "Ghost", "Hellion", "HellionTank", "WidowMine", "Cyclone",
    "SiegeTank", "Thor", "VikingFighter", "Medivac", "Liberator", "Raven", "Banshee",
    "Battlecruiser",
    "Zealot", "Stalker", "Sentry", "Adept", "HighTemplar", "DarkTemplar", "Archon", "Observer",
    "WarpPrism", "Immortal", "Colossus", "Disruptor", "Phoenix", "VoidRay", "Oracle", "Tempest",
    "Carrier", "Mothership", "MothershipCore",
    "Queen", "Zergling", "Baneling", "Roach", "Ravager", "Hydralisk", "LurkerMP", "Infestor",
    "SwarmHostMP", "Ultralisk", "Mutalisk", "Corruptor", "BroodLord", "Viper", "Overseer",
}
# Any other change of type is a landing, a burrowing, a siege or the like.
_ARMY_MORPHS = {"Baneling", "Ravager", "LurkerMP", "BroodLord", "Overseer"}
_UNIT_SYNONYMS = {
    "Viking": "VikingFighter", "Lurker": "LurkerMP", "SwarmHost": "SwarmHostMP",
    "LurkerDen": "LurkerDenMP", "NydusWorm": "NydusCanal", "BattleHellion": "HellionTank",
}
# The building that each unit requires, for the non-Gateway units that can be hallucinated.
REQUIRED_BUILDINGS = {
    **dict.fromkeys(("Phoenix", "Oracle", "VoidRay"), "Stargate"),
    **dict.fromkeys(("WarpPrism", "Immortal"), "RoboticsFacility"),
    **dict.fromkeys(("Colossus", "Disruptor"), "RoboticsBay"),
    "HighTemplar": "TemplarArchive",
}
# fmt: on
_NOT_BUILDINGS = re.compile(r"CreepTumor|OracleStasisTrap|AutoTurret|PointDefense|Nuke|Interceptor")
_ADDON = re.compile(r"(Barracks|Factory|Starport)(Reactor|TechLab)")
_ADDON_COMMAND = re.compile(r"(?:Build)?(Reactor|TechLab)(Barracks|Factory|Starport)")
_COSMETIC = re.compile(r"Spray|Dance|Reward|GameHeart|Skin|Alternate|Emote|Taunt")
_RESEARCH = re.compile(r"(?:Research|Evolve|Upgrades?(?!To))(\w+)")

# A kind and a name, or None for an event that is not an action.
Action = tuple[str, str] | None


def choose_default_preset(kinds: Container[str]) -> str:
    """Return the name of the default preset for a dataset whose actions have these `kinds`."""
    return "build" if "building" in kinds else "all"


def _normalize_unit_name(unit: str) -> str:
    """Return the canonical name of `unit`. A building on a rich geyser equals a normal one."""
    return _UNIT_SYNONYMS.get(unit, unit).removesuffix("Rich")


def classify_birth(unit: str) -> Action:
    """Return the action for the birth of a `unit` type, or None unless it is an army unit."""
    return (UNIT_KIND, unit) if unit in _ARMY_UNITS else None


def classify_construction(unit: str) -> Action:
    """Return the action for the start of a `unit` type: a warp-in, an add-on or a building.

    An unknown type counts as a building, so that a new patch's buildings are kept.
    """
    unit = _normalize_unit_name(unit)
    if unit in _ARMY_UNITS or _NOT_BUILDINGS.match(unit):
        return classify_birth(unit)
    return "addon" if _ADDON.fullmatch(unit) else "building", unit


def classify_type_change(unit: str) -> Action:
    """Return the action for a change into the type `unit`, or None unless it is a morph."""
    if unit in MORPHS:
        return "morph", unit
    return classify_birth(unit) if unit in _ARMY_MORPHS else None


def classify_upgrade(upgrade: str) -> Action:
    """Return the action for `upgrade`, under its canonical name, or None if it is cosmetic."""
    return None if _COSMETIC.search(upgrade) else ("upgrade", normalize_upgrade_name(upgrade))


def is_hallucination(ability: str) -> bool:
    """Return whether a unit that `ability` creates is a hallucination."""
    return ability.startswith("Hallucination")


def classify_command(ability: str, unit: str | None) -> Action:
    """Return the action for a command to use `ability`, which creates `unit` if that is given."""
    if unit:
        unit = _normalize_unit_name(unit)
        if action := classify_type_change(unit) or classify_birth(unit):
            return action
    if addon := _ADDON_COMMAND.fullmatch(ability):
        return classify_construction(addon[2] + addon[1])
    if ability.startswith("Build"):
        return classify_construction(ability.removeprefix("Build"))
    research = _RESEARCH.fullmatch(ability)
    return classify_upgrade(research[1]) if research else None


def is_starcraft(actions: Collection[str], median_length: float) -> bool:
    """Return whether `actions` are StarCraft's, and `median_length` is plausible in seconds."""
    is_in_seconds = _MIN_MEDIAN_SECONDS <= median_length <= _MAX_MEDIAN_SECONDS
    return is_in_seconds and not _DISTINCTIVE_ACTIONS.isdisjoint(actions)
