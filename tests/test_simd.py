import numpy as np

from cfmeta.jit import kernel
from cfmeta.simd import (
    WIDTH,
    clamp,
    four_totals,
    load,
    padded_zeros,
    prefetch,
    row_totals,
    splat,
    store,
    total,
    transpose,
)


@kernel
def blend_and_dot(matrix, weight):
    products = splat(0)
    prefetch(matrix, 2, 0)
    for column in range(0, matrix.shape[1], WIDTH):
        first, second = load(matrix, 0, column), load(matrix, 1, column)
        store(matrix, 2, column, first + weight * (second - first))
        products += first * second
    return total(products)


def test_vector_arithmetic_matches_numpy():
    matrix = padded_zeros(3, 20)
    matrix[:2, :20] = np.random.default_rng(0).normal(size=(2, 20))
    product = blend_and_dot(matrix, 0.25)
    np.testing.assert_allclose(product, matrix[0] @ matrix[1], rtol=1e-5)
    np.testing.assert_allclose(matrix[2], 0.75 * matrix[0] + 0.25 * matrix[1], atol=1e-6)


def test_rows_are_padded_and_aligned():
    matrix = padded_zeros(5, 17)
    assert matrix.shape == (5, 32)
    assert matrix.ctypes.data % 64 == 0


@kernel
def clamped_row_means(square, limit, means):
    store(means, 0, 0, clamp(row_totals(square) / WIDTH, limit))


def test_row_totals_division_and_clamping_match_numpy():
    square = np.random.default_rng(0).normal(size=(WIDTH, WIDTH)).astype(np.float32)
    means = padded_zeros(1, WIDTH)
    clamped_row_means(square, 0.2, means)
    np.testing.assert_allclose(means[0], square.mean(axis=1).clip(-0.2, 0.2), atol=1e-6)


@kernel
def transpose_in_place(square):
    transpose(square)


def test_transposing_matches_numpy():
    square = np.arange(WIDTH * WIDTH, dtype=np.float32).reshape(WIDTH, WIDTH)
    transpose_in_place(transposed := square.copy())
    np.testing.assert_array_equal(transposed, square.T)


@kernel
def totals_of(rows):
    return four_totals(load(rows, 0, 0), load(rows, 1, 0), load(rows, 2, 0), load(rows, 3, 0))


def test_four_totals_match_numpy():
    rows = np.random.default_rng(0).random((4, WIDTH), np.float32)
    np.testing.assert_allclose(totals_of(rows), rows.sum(axis=1), rtol=1e-6)
