"""The registry of analyses. docs/analyses.md gives their methods and limits.

An entry gives an analysis its library function, its endpoint, its command and its OpenAPI types.
"""

from pkgutil import resolve_name

lazy from mining.analyses.common.request import Analysis

ANALYSES = {
    "score": "score:Score",
    "imbalances": "imbalances.report:Imbalances",
    "matchups": "matchups:Matchups",
    "actions": "actions:Actions",
    "interactions": "interactions.report:Interactions",
    "openings": "openings:Openings",
    "explore": "explore:Explore",
    "player": "player:Player",
    "team": "team:Team",
    "compare": "compare.comparison:Compare",
    "predict": "predict.prediction:Predict",
    "recommendations": "predict.recommendations:Recommendations",
    "report": "report.memo:Report",
}
# The library function of an analysis has its name, unless it is listed here.
_FUNCTION_NAMES = {
    "interactions": "find_interactions",
    "recommendations": "recommend_actions",
    "report": "build_report",
    "team": "analyze_team",
}


def get_function_name(kind: str) -> str:
    """Return the name of the library function for the analysis `kind`."""
    return _FUNCTION_NAMES.get(kind, kind)


def load_analysis(kind: str) -> type[Analysis]:
    """Import and return the analysis named `kind`, so that a command loads only its own."""
    return resolve_name(f"{__name__}.{ANALYSES[kind]}")
