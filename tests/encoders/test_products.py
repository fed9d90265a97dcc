import numpy
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from spacy_eventdet.encoders.products import RowwiseOps

KERNELS = {"Haswell", "Zen", "SkylakeX", "Cooperlake", "SapphireRapids"}


def matrices(n_in, n_out):
    random = numpy.random.default_rng(0)
    return (random.standard_normal((rows, n_in), dtype="float32") for rows in (700, n_out))


@pytest.mark.parametrize("n_rows", [0, 1, 13, 360, 700])
def test_it_is_the_product(n_rows):
    X, W = matrices(40, 337)
    product = RowwiseOps().gemm(X[:n_rows], W, trans2=True)
    numpy.testing.assert_allclose(product, X[:n_rows] @ W.T, atol=1e-4)


@pytest.mark.parametrize(("n_in", "n_out"), [(288, 160), (160, 337), (416, 384), (32, 5)])
def test_a_row_does_not_depend_on_the_others(n_in, n_out):
    if not any(library.get("architecture") in KERNELS for library in threadpool_info()):
        pytest.skip("needs OpenBLAS on x86")
    ops, (X, W) = RowwiseOps(), matrices(n_in, n_out)
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        whole = ops.gemm(X, W, trans2=True)
        for rows in slice(5, 6), slice(1, 9), slice(7, 108), slice(3, 650):
            numpy.testing.assert_array_equal(ops.gemm(X[rows], W, trans2=True), whole[rows])
        assert threadpool_info() == before
