"""The inner minimisation: a rule for each way in which a variable can appear. The rarer ones load when first used."""

from typing import TYPE_CHECKING

from dualderive.lazy import loading

if TYPE_CHECKING:
    from dualderive.engine.eliminate.endpoints import eliminate_at_endpoints
    from dualderive.engine.eliminate.nested_bounds import eliminate_nested_bounds
    from dualderive.engine.eliminate.projection import eliminate_by_projection
    from dualderive.engine.eliminate.quadratic import eliminate_quadratic
    from dualderive.engine.eliminate.stationary import eliminate_by_stationarity
    from dualderive.engine.eliminate.tangent import eliminate_by_tangent

__all__ = [
    "eliminate_at_endpoints",
    "eliminate_by_projection",
    "eliminate_by_stationarity",
    "eliminate_by_tangent",
    "eliminate_nested_bounds",
    "eliminate_quadratic",
]

if not TYPE_CHECKING:
    __getattr__ = loading(
        __name__,
        {
            "endpoints": "eliminate_at_endpoints",
            "nested_bounds": "eliminate_nested_bounds",
            "projection": "eliminate_by_projection",
            "quadratic": "eliminate_quadratic",
            "stationary": "eliminate_by_stationarity",
            "tangent": "eliminate_by_tangent",
        },
    )
