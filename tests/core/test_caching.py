import weakref

import numpy as np

from dashboard.core.caching import while_alive


class Owner:
    pass


def test_a_result_is_computed_once_and_goes_with_its_owner():
    calls = []

    @while_alive(2)
    def zeros(owner, size):
        calls.append(size)
        return np.zeros(size)

    one, other = Owner(), Owner()
    assert zeros(one, 3) is zeros(one, 3) is not zeros(other, 3)
    assert calls == [3, 3]
    gone, kept = weakref.ref(zeros(one, 3)), weakref.ref(zeros(other, 3))
    del one
    assert gone() is None and kept() is not None
    zeros(other, 4), zeros(other, 5)
    assert kept() is None
