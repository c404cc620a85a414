from dualderive.analysis.isolate import Placement, narrowed, outside, pinned, placement, strict_sign, tightest_bound

__all__ = ["Placement", "narrowed", "outside", "pinned", "placement", "strict_sign", "tightest_bound"]
