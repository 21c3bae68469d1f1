"""Resolution of the action names in a request to those of a dataset."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from mining.model.items import Item
from mining.starcraft.names import ACTION_SYNONYMS


@dataclass(frozen=True)
class ActionNameResolver:
    """Matches a name to one of `actions`: exactly, or else ignoring case and whitespace.

    A synonym also matches, such as the name that the game displays for the action.
    """

    actions: Collection[str]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.resolve_action(name) in self.actions

    def resolve_action(self, name: str) -> str:
        """Return the action that `name` denotes, or `name` itself if it is unknown or ambiguous."""
        if name in self.actions:
            return name
        matches = self._actions_by_key.get(self._normalize_name(name), set())
        return min(matches) if len(matches) == 1 else name

    def resolve_item(self, name: str, sided: bool, is_whole: bool) -> Item:
        """Parse the item `name` as `Item.from_name` does, and resolve its action's name."""
        item = Item.from_name(name, sided, self, is_whole)
        action = self.resolve_action(item.action)
        return item._replace(name=action + name.removeprefix(item.action), action=action)

    @cached_property
    def _is_case_sensitive(self) -> bool:
        """Whether two actions differ only in case. If bxc4 and Bxc4 do, bxd5 is not Bxd5 either."""
        return len(set(map(str.casefold, self.actions))) < len(self.actions)

    def _normalize_name(self, name: str) -> str:
        """Return `name` without whitespace, and case-folded unless case is significant."""
        return "".join((name if self._is_case_sensitive else name.casefold()).split())

    @cached_property
    def _actions_by_key(self) -> dict[str, set[str]]:
        """The actions that each normalized name or synonym can denote."""
        actions_by_key: dict[str, set[str]] = {}
        identities = zip(self.actions, self.actions, strict=True)
        for name, action in *identities, *ACTION_SYNONYMS.items():
            if action in self.actions:
                actions_by_key.setdefault(self._normalize_name(name), set()).add(action)
        return actions_by_key
