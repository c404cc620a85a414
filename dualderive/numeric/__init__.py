"""Problems with numbers: data, evaluation, the lowering to CVXPY, and solving."""
