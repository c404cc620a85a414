"""The helpers that generated code calls.

An exported module gets a copy of each one that it uses, so they import nothing from dualderive.
"""
