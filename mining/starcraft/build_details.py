"""The fields that StarCraft adds to a step of a build."""

from mining.schema.records import UNSET, declare_field, record


@record
class BuildDetails:
    name: str = declare_field("In StarCraft, the action as players write it.", default=UNSET)
    supply: int = declare_field("From a replay: as last sampled before `time`.", default=UNSET)
    proxy: bool = declare_field(
        "From a replay: begun early, far from the side's bases.", default=UNSET
    )
    canceled: bool = declare_field("From a replay: its owner canceled it.", default=UNSET)
    finished: float = declare_field(
        "Of a replay's upgrade, whose `time` is counted back from this by its research time.",
        default=UNSET,
    )
