"""The package as a whole: what importing it does, its docstrings, and its command."""

import inspect
from pathlib import Path

import gravane
import numpy as np
import pytest


def test_importing_loads_no_driver_and_no_other_package(run_python):
    run_python(r"""
        import re, sys, numpy
        before = set(sys.modules)
        import gravane
        packages = {name.split(".")[0] for name in set(sys.modules) - before}
        assert packages - sys.stdlib_module_names == {"gravane"}, packages
        if sys.platform == "linux":
            drivers = r"libcuda|libOpenCL|libnvrtc|libopenblas.so"
            assert not re.findall(drivers, open("/proc/self/maps").read())
    """)


def test_every_public_name_has_a_docstring_and_types():
    for name in gravane.__all__:
        public = getattr(gravane, name)
        members = vars(public).items() if inspect.isclass(public) else ()
        methods = [each for key, each in members if key[0] != "_" and inspect.isfunction(each)]
        for each in (public, *methods):
            assert each.__doc__, each
            if inspect.isfunction(each):
                assert {*inspect.signature(each).parameters, "return"} - {"self"} == set(
                    each.__annotations__
                ), each


def test_the_command_draws_and_checks(tmp_path, rng):
    np.save(tmp_path / "field.npy", rng.random((2, 8, 3)))
    options = {"block": 4, "output": tmp_path / "scores.csv", "plot": tmp_path / "scores.svg"}
    assert gravane.command("anomaly", tmp_path / "field.npy", **options)["steps"] == 2
    assert "<svg" in (tmp_path / "scores.svg").read_text()
    checked = gravane.check(["cpu"], small=True, filter="khatri")
    assert checked["passed"] > 0 == checked["failed"]
    with pytest.raises(ValueError, match="--colour"):
        gravane.command("devices", colour="red")
    with pytest.raises(RuntimeError, match="absent"):
        gravane.command("moments", tmp_path / "absent.csv", output=tmp_path / "M.npy")


def test_these_tests_skip_without_pytorch(run_python):
    program = f"""
        import sys, pytest
        sys.modules["torch"] = None
        sys.exit(pytest.main(["-q", "--collect-only", {str(Path(__file__).parent)!r}]))
    """
    assert "could not import 'torch'" in run_python(program, GRAVANE_EXPECT_PACKAGES="")
