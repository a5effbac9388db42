"""These need the extra `tilelang`, and run in `make test-installed`."""

import pytest
import torch

torch.manual_seed(0)


@pytest.fixture
def whole():
    """Makes tensors of small whole numbers, whose sums and products are exact."""
    return lambda *shape, dtype=torch.float32: torch.randint(-4, 5, shape).to(dtype)
