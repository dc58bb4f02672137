"""The update at the paper's size, for as many iterations as the other shapes get."""

import pytest

from tests.support.oracle import BF16, FP32
from tests.test_oracle import CASES, follow


@pytest.mark.parametrize("build", [FP32, BF16], ids=["fp32", "bf16"])
def test_losses_and_gradients(build):
    follow(CASES["paper"], build | dict(threads=2))
