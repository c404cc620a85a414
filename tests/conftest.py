import gc
import os

# The workers fill the cores already, and the matrices are small.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
# Seldom enough that most garbage is young, and often enough that it is still in the processor's cache.
gc.set_threshold(10_000)


def pytest_runtest_logfinish():
    """What outlives the young collections is mostly cached, and one look through all of it takes seconds."""
    if gc.get_count()[2]:
        gc.freeze()
