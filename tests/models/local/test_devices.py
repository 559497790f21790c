import pytest

from evenhand.errors import InputError
from evenhand.models.local.devices import choose_device


@pytest.mark.parametrize("name", ["meta", "privateuseone", "xla", "cuda:99", "gpu"])
def test_a_device_that_cannot_compute_is_refused(name):
    with pytest.raises(InputError, match="cannot use the device"):
        choose_device(name)
