"""The filters `where` and `view`."""
