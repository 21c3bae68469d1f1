"""The analysis `report`: the balance memo, which is composed of other analyses' results."""
