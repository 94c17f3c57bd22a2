"""A cache of arrays finds what other jobs have kept, and takes a damaged file for none."""

import numpy as np

from driftcal.compute.array_cache import ArrayCache


def value(number):
    return lambda: {"number": np.array(number)}


def test_a_value_is_found_by_its_key_and_version_in_any_searched_folder(tmp_path):
    ArrayCache(tmp_path / "first/entry", version="1").remembered(["a", 1], value(1))
    own, searched = tmp_path / "second/entry", [tmp_path / "first"]
    assert ArrayCache(own, searched, "1").remembered(["a", 1], value(2))["number"] == 1
    assert ArrayCache(own, searched, "1").remembered(["a", 2], value(3))["number"] == 3
    assert ArrayCache(own, searched, "2").remembered(["a", 1], value(4))["number"] == 4
    assert ArrayCache(own, [], "1").get(["a", 1])["number"] == 1  # It was linked when it was found.


def test_a_damaged_file_is_computed_again(tmp_path):
    cache = ArrayCache(tmp_path)
    cache.remembered("key", value(1))
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-30])
    assert cache.remembered("key", value(2))["number"] == 2
    assert cache.get("key")["number"] == 2
