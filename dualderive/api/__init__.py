"""The Python API, whose names `dualderive` exports.

The parser, the engine, the renderers and the numeric side are imported where they are first needed, so that each call
pays only for what it uses.
"""
