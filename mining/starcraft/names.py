"""Synonyms of StarCraft II's actions: display names, command names and earlier patches' names."""

import re

# fmt: off
# Display names that are not the replay's name with spaces inserted.
_DISPLAY_NAMES = {
    "LurkerDenMP": "Lurker Den", "NydusCanal": "Nydus Worm", "TemplarArchive": "Templar Archives",
    "HellionTank": "Hellbat", "VikingFighter": "Viking", "LurkerMP": "Lurker",
    "SwarmHostMP": "Swarm Host",

    "ShieldWall": "Combat Shield", "PunisherGrenades": "Concussive Shells",
    "BansheeCloak": "Cloaking Field", "BansheeSpeed": "Hyperflight Rotors",
    "BattlecruiserEnableSpecializations": "Weapon Refit", "DrillClaws": "Drilling Claws",
    "BattlecruiserBehemothReactor": "Behemoth Reactor", "RavenCorvidReactor": "Corvid Reactor",
    "CycloneLockOnDamageUpgrade": "Mag-Field Accelerator", "GhostMoebiusReactor": "Moebius Reactor",
    "HiSecAutoTracking": "Hi-Sec Auto Tracking", "HighCapacityBarrels": "Infernal Pre-Igniter",
    "LiberatorAGRangeUpgrade": "Advanced Ballistics", "TerranBuildingArmor": "Neosteel Armor",
    "MedivacIncreaseSpeedBoost": "Rapid Reignition System", "ReaperSpeed": "Nitro Packs",
    "MedivacCaduceusReactor": "Caduceus Reactor", "HunterSeeker": "Seeker Missile",
    "StrikeCannons": "250mm Strike Cannons", "HurricaneThrusters": "Hurricane Engines",

    "WarpGateResearch": "Warp Gate", "BlinkTech": "Blink", "PsiStormTech": "Psionic Storm",
    "AdeptPiercingAttack": "Resonating Glaives", "DarkTemplarBlinkUpgrade": "Shadow Stride",
    "ObserverGraviticBooster": "Gravitic Boosters", "PhoenixRangeUpgrade": "Anion Pulse-Crystals",
    "VoidRaySpeedUpgrade": "Flux Vanes", "TempestGroundAttackUpgrade": "Tectonic Destabilizers",
    "CarrierLaunchSpeedUpgrade": "Graviton Catapult", "haltech": "Hallucination",
    "HighTemplarKhaydarinAmulet": "Khaydarin Amulet",

    "zerglingmovementspeed": "Metabolic Boost", "zerglingattackspeed": "Adrenal Glands",
    "overlordspeed": "Pneumatized Carapace", "overlordtransport": "Ventral Sacs",
    "CentrificalHooks": "Centrifugal Hooks", "DiggingClaws": "Adaptive Talons",
    "EvolveGroovedSpines": "Grooved Spines", "EvolveMuscularAugments": "Muscular Augments",
    "InfestorEnergyUpgrade": "Pathogen Glands", "LurkerRange": "Seismic Spines",
    "Frenzy": "Nanomuscular Swell", "LocustLifetimeIncrease": "Enduring Locusts",
}
# Upgrades with three levels: the display name, and the command's name.
_LEVELS = {
    "TerranInfantryWeapons": ("Infantry Weapons", "TerranInfantryWeapons"),
    "TerranInfantryArmors": ("Infantry Armor", "TerranInfantryArmor"),
    "TerranVehicleWeapons": ("Vehicle Weapons", "VehicleWeapons"),
    "TerranVehicleArmors": ("Vehicle Plating", "VehiclePlating"),
    "TerranShipWeapons": ("Ship Weapons", "ShipWeapons"),
    "TerranShipArmors": ("Ship Plating", "ShipPlating"),
    "TerranVehicleAndShipWeapons": ("Vehicle and Ship Weapons", "VehicleAndShipWeapons"),
    "TerranVehicleAndShipArmors": ("Vehicle and Ship Plating", "VehicleAndShipPlating"),
    "ProtossGroundWeapons": ("Ground Weapons", "GroundWeapons"),
    "ProtossGroundArmors": ("Ground Armor", "GroundArmor"),
    "ProtossAirWeapons": ("Air Weapons", "AirWeapons"),
    "ProtossAirArmors": ("Air Armor", "AirArmor"),
    "ProtossShields": ("Shields", "Shields"),
    "ZergMeleeWeapons": ("Melee Attacks", "MeleeAttacks"),
    "ZergMissileWeapons": ("Missile Attacks", "MissileAttacks"),
    "ZergGroundArmors": ("Ground Carapace", "GroundCarapace"),
    "ZergFlyerWeapons": ("Flyer Attacks", "FlyerAttacks"),
    "ZergFlyerArmors": ("Flyer Carapace", "FlyerCarapace"),
}
_DISPLAY_NAMES |= {
    f"{name}Level{level}": f"{display} Level {level}"
    for name, (display, _) in _LEVELS.items() for level in "123"
}
# The canonical name for each name that a command or an earlier patch uses, mostly display names.
_UPGRADES = {
    **{re.sub(r"\W", "", display): name for name, display in _DISPLAY_NAMES.items()},
    **{f"{command}{n}": f"{name}Level{n}" for name, (_, command) in _LEVELS.items() for n in "123"},
    "PsiStorm": "PsiStormTech", "StructureArmor": "TerranBuildingArmor",
    "hydraliskspeed": "EvolveGroovedSpines", "HydraliskSpeedUpgrade": "EvolveMuscularAugments",
}
# fmt: on
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
# synonym: canonical name
ACTION_SYNONYMS = _UPGRADES | {display: name for name, display in _DISPLAY_NAMES.items()}


def get_display_name(action: str) -> str:
    """Return the name that the game displays for the canonical name `action`."""
    return _DISPLAY_NAMES.get(action) or _WORD_BOUNDARY.sub(" ", action)


def normalize_upgrade_name(name: str) -> str:
    """Return the canonical name of the upgrade that a replay calls `name`."""
    return _UPGRADES.get(name, name)
