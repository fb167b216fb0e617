"""The centralities that solve an equation in the adjacency matrix."""

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from cfmeta.arrays import Floats

DAMPING = 0.85

_TOLERANCE = 1e-14
_EXHAUSTED = 1e-10
_MOST_STEPS = 256


def leading_eigenpair(adjacency: csr_array) -> tuple[float, Floats]:
    """The largest eigenvalue, and its eigenvector with a maximum of 1.

    Lanczos iteration from a vector of ones. Where components tie for the eigenvalue, that gives
    each its fair share, whereas ARPACK restarts at random and returns an arbitrary mixture.
    """
    size = adjacency.shape[0]
    basis = np.empty((min(size, _MOST_STEPS), size))
    diagonal, beside = np.empty((2, len(basis)))
    vector, length = np.ones(size), np.sqrt(size)
    for step in range(len(basis)):
        basis[step] = vector / length
        known = basis[: step + 1]
        vector = adjacency @ basis[step]
        diagonal[step] = vector @ basis[step]
        vector -= diagonal[step] * basis[step] + (length * basis[step - 1] if step else 0)
        vector -= (known @ vector) @ known
        length = beside[step] = np.linalg.norm(vector)
        is_last = length < _EXHAUSTED * diagonal[0] or step + 1 == len(basis)
        if is_last or step % 4 == 3:
            [value], weights = eigh_tridiagonal(
                diagonal[: step + 1], beside[:step], select="i", select_range=(step, step)
            )
            if is_last or abs(length * weights[-1, 0]) < _TOLERANCE * value:
                break
    eigenvector = abs(weights[:, 0] @ known)
    return float(value), eigenvector / eigenvector.max()


def alpha_centrality(adjacency: csr_array, eigenvalue: float) -> Floats:
    """The x with x = αAx + 1, for α = 0.85 / the largest eigenvalue."""
    ones = np.ones(adjacency.shape[0])
    return _solve(adjacency, ones / np.sqrt(eigenvalue), ones)


def pagerank(adjacency: csr_array, strength: Floats) -> Floats:
    # Dividing each score by the root of its node's strength makes the system symmetric.
    scale = 1 / np.sqrt(strength)
    return _solve(adjacency, scale, scale * (1 - DAMPING) / len(scale)) / scale


def _solve(adjacency: csr_array, scale: Floats, constant: Floats) -> Floats:
    """The x with x = 0.85 SASx + constant, where the diagonal S scales A to a norm of 1."""
    damped = DAMPING * scale
    system = LinearOperator(
        adjacency.shape, lambda x: x - damped * (adjacency @ (scale * x)), dtype=np.float64
    )
    solution: Floats = cg(system, constant, rtol=_TOLERANCE)[0]
    return solution
