"""Moments, their tables, and the detector."""

import itertools
import pickle
from pathlib import Path

import gravane
import numpy as np
import pytest
import samples
from numpy.testing import assert_allclose, assert_array_equal


def test_moments_meet_their_definitions(rng):
    x = rng.exponential(size=(2, 100, 3))
    expected = samples.cumulant(x[0])
    assert_allclose(gravane.moments(x), [expected, samples.cumulant(x[1])])
    unique = tuple(np.transpose(list(itertools.combinations_with_replacement(range(3), 4))))
    assert_allclose(gravane.moments(x[0], packed=True, route="gemm"), expected[unique])
    assert_allclose(gravane.moments(x[0], 2, "central"), np.cov(x[0].T, bias=True))
    assert_allclose(gravane.moments(x[0], 3, "raw"), np.einsum("ni,nj,nk", *[x[0]] * 3) / 100)
    for tensor in (expected, expected[unique]):
        values = np.linalg.svd(expected.reshape(3, -1), compute_uv=False)
        assert_allclose(gravane.principal_kurtosis(tensor).values, values)


def test_a_file_in_pieces_gives_the_moments_of_all_of_it(rng, tmp_path):
    x, path = rng.integers(0, 9, (50, 2)), tmp_path / "table.csv"
    path.write_text("day,a,b\n" + "".join(f"Monday,{a},{b}\n" for a, b in x))
    table = gravane.read_table(path)
    assert_array_equal(table.values, x)
    assert (table.names, table.left_out) == (["a", "b"], ["day"])
    sums = gravane.MomentAccumulator(2)
    for piece in list(gravane.read_pieces(path, 16)):
        sums.merge(gravane.MomentAccumulator(2).add(piece.values))
    with pytest.raises(ValueError, match="two different"):
        sums.merge(sums)
    assert sums.count == 50
    assert_allclose(sums.result(), samples.cumulant(x))


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_array_is_read_whole_by_several_threads(rng, tmp_path, order):
    x = np.asarray(rng.random((700_001, 2, 2), np.float32), order=order)
    np.save(tmp_path / "x.npy", x)
    values = gravane.read_table(tmp_path / "x.npy", threads=3).values
    assert values.dtype == x.dtype
    assert_array_equal(values, x)


def test_accumulators_pickle_and_then_merge(rng):
    x = 1e6 + rng.exponential(size=(90, 3))
    parts = [gravane.MomentAccumulator(3, 3, "raw").add(part) for part in (x[:0], x[:40], x[40:])]
    empty, first, second = pickle.loads(pickle.dumps(parts))
    assert_array_equal(first.result(), parts[1].result())
    assert_allclose(empty.merge(first).merge(second).result(), gravane.moments(x, 3, "raw"), 1e-13)


def test_an_accumulator_of_version_1_opens():
    sums = pickle.loads((Path(__file__).parent / "stored/accumulator-1.pickle").read_bytes())
    rows = [[1, 0], [1, 2], [4, -3], [9, 5]]
    assert_allclose(sums.add(rows[3:]).result(), gravane.moments(rows, 4, "central"))
    with pytest.raises(ValueError, match="later version"):
        sums.__setstate__(sums.__getstate__() | {"state": np.array([2, 0], "<f8").tobytes()})


def test_the_detector_finds_a_hot_spot_and_goes_on_from_a_pickle(rng):
    steps = rng.uniform(size=(3, 20, 30, 4))
    steps[1, 13, 25, 2] = 50
    detector = gravane.AnomalyDetector(block=(10, 10), threshold=0.25)
    first, second = detector.update(steps[0]), detector.update(steps[1])
    assert not first.anomalous.any() and (second.step, second.grid) == (1, (2, 3))
    assert second.origin[second.anomalous].tolist() == [[10, 20]]
    assert second.spatial_drivers[5, 0] == 2 and second.scalings == ["scaled"] * 4
    restored, fresh = pickle.loads(pickle.dumps(detector)), gravane.AnomalyDetector(1)
    fresh.state = detector.state
    expected = detector.update(steps[2]).temporal
    for each in (restored, fresh):
        assert_array_equal(each.update(steps[2]).temporal, expected)
    assert detector.set_params(variables="first").update(np.moveaxis(steps[0], -1, 0)).step == 0


def test_ignition_gives_the_stored_scores(shared):
    detector = gravane.AnomalyDetector(block=(18, 18))
    field = np.load(shared / "data/fields/ignition_ch4.npy", mmap_mode="r")
    expected = np.load(shared / "expected/moments/ignition_spatial.npy")
    assert_allclose([detector.update(step).spatial for step in field], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: gravane.moments(x, order=5), ValueError, "order"),
        (lambda x: gravane.moments(x, kind="odd"), ValueError, "kind must be one of"),
        (lambda x: gravane.moments(x[0]), ValueError, r"\(n, d\)"),
        (lambda x: gravane.moments(x * np.inf), ValueError, "inf"),
        (lambda x: gravane.moments(np.ones((2, 3000))), MemoryError, "."),
        (lambda x: gravane.principal_kurtosis(x), ValueError, "ax"),
        (lambda x: gravane.principal_kurtosis(np.ones(4)), ValueError, "4"),
        (lambda x: gravane.MomentAccumulator(3).add(x), ValueError, "3"),
        (lambda x: gravane.AnomalyDetector((1, 1, 1, 1)).update(x), ValueError, "may have 3"),
        (lambda x: gravane.AnomalyDetector((2, 2)).update(x), ValueError, "ax"),
        (lambda x: gravane.AnomalyDetector(2.5).update(x), TypeError, "block"),
        (lambda x: gravane.AnomalyDetector(2, floor=[1, 1, 1]).update(x), ValueError, "floor"),
        (lambda x: setattr(gravane.AnomalyDetector(2), "state", b"x"), ValueError, "state"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call(np.ones((4, 2)))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("decimals", [(0, 4, 12), (12, 4, 0)])
def test_a_table_whose_first_rows_mislead_about_its_length(tmp_path, decimals, threads):
    values = np.random.default_rng(1).standard_normal((3, 6000, 9)) * 30
    with (path := tmp_path / "table.csv").open("w") as file:
        for part, places in zip(values, decimals, strict=True):
            np.savetxt(file, part, f"%.{places}f", ",")
    found = gravane.read_table(path, threads=threads).values
    assert_array_equal(found, np.loadtxt(path, delimiter=","))
