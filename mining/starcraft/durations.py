"""Durations of morphs and upgrades, of which a replay records only the end, and game clocks."""

import re
from dataclasses import dataclass

from mining.runtime.array_types import FloatArray, IntArray

# Durations here are in seconds of the old clock. A loop is one simulation tick, on either clock.
_LOOPS_PER_SECOND = 16
COMMAND_CENTER_LOOPS = 100 * _LOOPS_PER_SECOND
# The game's loop counter has 32 bits, and sc2reader does not wrap it.
LOOP_MODULUS = 2**32

# fmt: off
_MORPH_SECONDS = {
    "OrbitalCommand": 35, "PlanetaryFortress": 50, "Lair": 80, "Hive": 100, "GreaterSpire": 100,
}
_RESEARCH_SECONDS = {
    name: seconds
    for seconds, names in {
        60: "PunisherGrenades overlordspeed AnabolicSynthesis",
        70: "EvolveGroovedSpines",
        80: """HiSecAutoTracking GhostMoebiusReactor MedivacCaduceusReactor InterferenceMatrix
            MedivacIncreaseSpeedBoost BattlecruiserBehemothReactor ObserverGraviticBooster
            GraviticDrive CarrierLaunchSpeedUpgrade VoidRaySpeedUpgrade InfestorEnergyUpgrade
            DiggingClaws LurkerRange""",
        90: "PhoenixRangeUpgrade EvolveMuscularAugments",
        100: "Burrow CentrificalHooks",
        110: """ShieldWall NeosteelFrame EnhancedShockwaves DrillClaws SmartServos BansheeCloak
            TransformationServos HighCapacityBarrels BansheeSpeed RavenCorvidReactor
            DurableMaterials LiberatorAGRangeUpgrade PsiStormTech zerglingmovementspeed
            GlialReconstitution TunnelingClaws NeuralParasite MicrobialShroud ChitinousPlating""",
        120: "PersonalCloaking LocustLifetimeIncrease",
        130: "zerglingattackspeed overlordtransport",
        140: """Stimpack TerranBuildingArmor CycloneLockOnDamageUpgrade HurricaneThrusters
            BattlecruiserEnableSpecializations WarpGateResearch Charge AdeptPiercingAttack
            ExtendedThermalLance DarkTemplarBlinkUpgrade""",
        170: "BlinkTech",
    }.items()
    for name in names.split()
}
# By upgrade: {date of a patch: its research time before that patch}.
_EARLIER_RESEARCH_SECONDS = {
    "Stimpack": {"2019-08-21": 170},
    "WarpGateResearch": {"2019-01-22": 160},
    "CycloneLockOnDamageUpgrade": {"2019-01-22": 110},
    "BattlecruiserEnableSpecializations": {"2019-01-22": 60},
    "DarkTemplarBlinkUpgrade": {"2018-11-20": 170},
    "BansheeSpeed": {"2016-11-22": 130, "2023-01-23": 170, "2025-09-30": 140},
    "CentrificalHooks": {"2023-09-29": 110},
    "EvolveGroovedSpines": {"2015-11-10": 80, "2023-09-29": 100},
    "EvolveMuscularAugments": {"2023-09-29": 100},
}
# fmt: on
_LEVELED = re.compile(r"(Terran|Zerg|ProtossAir|Protoss)\w+Level([123])")


def _get_level_research_seconds(branch: str, level: int, date: str) -> int:
    """Return the research time of a weapon or armor `level` (1 to 3) in the patch of `date`."""
    if not branch.startswith("Protoss") or date < "2019-03-25":
        return (160, 190, 220)[level - 1]
    if branch == "ProtossAir" or date < "2023-01-23":
        return (180, 215, 250)[level - 1]
    return (170, 203, 235)[level - 1]


def compute_morph_start(morph: str, end_loop: int) -> int:
    """Return the loop at which a building's `morph` started, if it completed at `end_loop`."""
    return max(1, end_loop - _MORPH_SECONDS[morph] * _LOOPS_PER_SECOND)


def compute_research_start(upgrade: str, end_loop: int, date: str) -> int | None:
    """Return the loop at which `upgrade` started, or None if its research time is unknown.

    It subtracts the research time in the patch of `date` from `end_loop`, ignoring Chrono Boost.
    """
    if match := _LEVELED.fullmatch(upgrade):
        seconds = _get_level_research_seconds(match[1], int(match[2]), date)
    elif upgrade in _RESEARCH_SECONDS:
        history = _EARLIER_RESEARCH_SECONDS.get(upgrade, {}).items()
        earlier_times = (time for patch_date, time in history if date < patch_date)
        seconds = next(earlier_times, _RESEARCH_SECONDS[upgrade])
    else:
        return None
    return max(1, end_loop - seconds * _LOOPS_PER_SECOND)


@dataclass(frozen=True)
class GameClock:
    """Converts between loops and the seconds that the game displays."""

    loops_in_ten_seconds: int

    def to_exact_seconds(self, loop: int) -> float:
        """Return the time of `loop`, unrounded."""
        return loop * 10 / self.loops_in_ten_seconds

    def to_seconds(self, loop: int) -> float:
        """Return the time of `loop` as events store it, rounded to two decimals."""
        return round(self.to_exact_seconds(loop), 2)

    def to_seconds_array(self, loops: IntArray) -> FloatArray:
        """Return `to_seconds` of each of `loops`."""
        return (loops * 10 / self.loops_in_ten_seconds).round(2)

    def to_loop(self, seconds: float) -> int:
        """Return the loop that is nearest to the time `seconds`."""
        return round(seconds * self.loops_in_ten_seconds / 10)

    @staticmethod
    def from_times(times: list[float]) -> GameClock:
        """Infer a stored game's clock: the one on which all its `times` are whole loops."""
        is_old = all(OLD_CLOCK.to_seconds(OLD_CLOCK.to_loop(time)) == time for time in times)
        return OLD_CLOCK if is_old else REAL_TIME_CLOCK


OLD_CLOCK, REAL_TIME_CLOCK = GameClock(160), GameClock(224)
