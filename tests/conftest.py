import gc
import os

# The workers fill the cores already, and the matrices are small.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
# A worker soon holds millions of objects, and looking through them as often as usual takes much of its time.
gc.set_threshold(200_000)


def pytest_runtest_logfinish():
    """What outlives the young collections is mostly cached, and one look through all of it takes seconds."""
    if gc.get_count()[2]:
        gc.freeze()
