from dualderive.analysis.arrange import FLIPPED, arranged, closed, divided_through, in_order, with_left

__all__ = ["FLIPPED", "arranged", "closed", "divided_through", "in_order", "with_left"]
