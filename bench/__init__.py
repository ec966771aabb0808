"""Firth beside the other Delta engines. Run it with `make bench`."""
