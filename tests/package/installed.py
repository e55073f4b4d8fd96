#!/usr/bin/env python3
"""The examples, built outside the tree against the installed package. The argument is the build."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
COVARIANCE = "5 -2\n-2 4\n"


def run(command):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return unittest.skipIf(missing, f"there is no {missing}")


def setUpModule():
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    os.chdir(folder.name)
    build = shlex.quote(str(BUILD))
    run(f"meson install -C {build} --destdir $PWD/staging")
    options = json.loads(run(f"meson introspect {build} --buildoptions"))
    folders = {option["name"]: option["value"] for option in options}
    # Nothing may depend on the prefix that the build was given.
    Path("staging" + folders["prefix"]).rename("moved")
    shutil.copytree(ROOT / "examples", "examples")
    libraries = Path("moved", folders["libdir"]).resolve()
    os.environ["INSTALLED_LIBDIR"] = str(libraries)
    os.environ["PKG_CONFIG_PATH"] = os.pathsep.join(
        [str(libraries / "pkgconfig"), os.environ.get("PKG_CONFIG_PATH", "")]
    )


def build_and_run(compiler, sources, packages="gravane"):
    run(f"{compiler} {sources} $(pkg-config --cflags --libs {packages}) -o program")
    return run("LD_LIBRARY_PATH=$INSTALLED_LIBDIR:$LD_LIBRARY_PATH ./program")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def has_device(name):
    devices = json.loads(run("moved/bin/gravane devices --json"))["devices"]
    return any(device["name"] == name for device in devices)


class Installed(unittest.TestCase):
    def test_the_command_finds_its_library(self):
        version = run("pkg-config --modversion gravane")
        self.assertEqual(run("moved/bin/gravane --version"), f"gravane {version}")

    @needs("groff")
    def test_the_man_page_has_every_command(self):
        page = run("groff -man -ww -Tascii -P-cbou -rLL=200n moved/share/man/man1/gravane.1 2>&1")
        self.assertNotIn("warning", page)
        overview = run("moved/bin/gravane help").split("\n\n")[2]
        names = re.findall(r"^  (\S+(?: \S+)?)  ", overview, re.MULTILINE)
        self.assertIn("gram", names)
        for name in names:
            self.assertIn(f"\n   gravane {name} ", page)

    def test_c_with_pkg_config(self):
        self.assertIn("ethanol", build_and_run("cc -Wall -Werror", "examples/gram.c"))

    def test_the_first_program_of_the_manual(self):
        page = ROOT / "docs" / "getting-started.md"
        Path("links.csv").write_text(*blocks(page, "csv"))
        Path("rank.c").write_text(*blocks(page, "c"))
        self.assertRegex(build_and_run("cc -Wall -Werror", "rank.c"), "^home 0.331\n(.*\n){4}$")

    def test_the_manual_s_fragments_compile(self):
        pages = {*ROOT.glob("docs/*.md")} - {ROOT / "docs" / "kernels.md"}  # Those are private.
        fragments = [text for page in pages for text in blocks(page, "c") if "main(" not in text]
        self.assertGreater(len(fragments), 5)
        functions = (
            f"int part{i}(void) {{\n{text}return 0;\n}}\n" for i, text in enumerate(fragments)
        )
        Path("fragments.c").write_text("".join(functions))
        names = shlex.quote(str(ROOT / "tests/package/manual.h"))
        run(f"cc -Werror -fsyntax-only -include {names} $(pkg-config --cflags gravane) fragments.c")

    @needs("cmake", "c++")
    def test_cplusplus_with_cmake(self):
        run("cmake -S examples/cmake -B cmake -G Ninja -DCMAKE_PREFIX_PATH=$PWD/moved")
        run("cmake --build cmake")
        self.assertEqual(run("cmake/covariance"), COVARIANCE)
        self.assertEqual(run("cmake/covariance_static"), COVARIANCE)
        self.assertNotIn(b"libgravane.", Path("cmake/covariance_static").read_bytes())

    def test_a_meson_project_finds_it(self):
        run("meson setup meson examples/subproject --wrap-mode=nofallback && ninja -C meson")
        self.assertIn("ethanol", run("meson/gram"))

    @needs("gfortran")
    def test_fortran(self):
        compiler = "gfortran -std=f2018 -O2 -Wall -Wextra -Werror"
        run(f"{compiler} -c $(pkg-config --variable=fortran_module gravane)")
        flagged = build_and_run(compiler, "gravane.o examples/in_situ.f90").splitlines()
        self.assertEqual(len(flagged), 2)
        for step, line in enumerate(flagged, 7):
            self.assertRegex(line, rf"^step {step}: block at 33 17 1 .* species 3$")
        build_and_run(compiler, f"gravane.o {shlex.quote(str(ROOT / 'tests/package/module.f90'))}")

    @needs("mpifort", "mpirun")
    def test_a_fortran_simulation_on_ranks(self):
        if not Path("moved/bin/gravane-mpi").exists():
            self.skipTest("this build has no MPI")
        modules = [
            f"$(pkg-config --variable=fortran_module {name})" for name in ("gravane", "gravane-mpi")
        ]
        run(
            f"mpifort -std=f2018 -Wall -Werror {' '.join(modules)} examples/mpi/in_situ.f90 "
            "$(pkg-config --libs gravane-mpi) -Wl,-rpath,$INSTALLED_LIBDIR -o simulation"
        )
        os.environ.update(MPI_SETTINGS)
        alone = run("mpirun -n 1 ./simulation")
        self.assertRegex(alone, r"^step 7: block at 33 17 17 .* species 3\nstep 8: [^\n]*\n$")
        for ranks in 3, 5:
            self.assertEqual(run(f"mpirun -n {ranks} ./simulation"), alone)
        self.assertIn("gravane-mpi", run("mpirun -n 1 moved/bin/gravane-mpi --version"))

    def test_an_application_s_opencl_queue(self):
        if not has_device("opencl:0"):
            self.skipTest("there is no OpenCL device")
        output = build_and_run("cc -Wall -Werror", "examples/opencl_queue.c", "gravane OpenCL")
        self.assertEqual(output, COVARIANCE)

    @needs("nvcc")
    def test_an_application_s_cuda_stream(self):
        if has_device("cuda:0"):
            self.assertEqual(build_and_run("nvcc", "examples/cuda_stream.cu"), COVARIANCE)
        else:
            run("nvcc examples/cuda_stream.cu $(pkg-config --cflags --libs gravane) -o program")
            self.skipTest("it builds, but there is no CUDA device to run it on")


if __name__ == "__main__":
    unittest.main(verbosity=2)
