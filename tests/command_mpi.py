#!/usr/bin/env python3
"""gravane-mpi, which is $GRAVANE_MPI, against gravane. $GRAVANE_RANKS tests the C interface."""

import json
import math
import os
import random
import subprocess
import unittest
from pathlib import Path

from command import Case, list_files, load_npy, save_npy
from command_scaling import write_atoms

PROGRAM = Path(os.environ["GRAVANE_MPI"]).resolve()
RANKS_TEST = Path(os.environ["GRAVANE_RANKS"]).resolve()
FAULTS_TEST = os.environ.get("GRAVANE_RANKS_FAULTS")
os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_mpi_yield_when_idle="1",
    OMPI_MCA_odls_base_sigkill_timeout="0",
    PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe",
    GRAVANE_DEVICE="cpu",
)


def mpirun(*arguments):
    return subprocess.run(
        ["mpirun", *map(str, arguments)], capture_output=True, text=True, timeout=120, check=False
    )


class Ranks(Case):
    def on_ranks(self, ranks, *arguments):
        done = mpirun("-n", ranks, PROGRAM, *arguments, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def assert_all_end(self, words, *arguments):
        done = mpirun(*arguments)
        self.assertNotEqual(done.returncode, 0)
        self.assertEqual(done.stderr.count("gravane-mpi: "), 1, done.stderr)
        self.assertIn(words, done.stderr)

    def test_the_c_interface(self):
        done = mpirun("-n", 3, RANKS_TEST)
        self.assertEqual(done.returncode, 0, done.stderr)

    @unittest.skipUnless(FAULTS_TEST, "faults are injected only with glibc")
    def test_faults_on_one_rank(self):
        done = mpirun("-n", 2, FAULTS_TEST)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_gram(self):
        write_atoms("many.xyz", 70)
        for ranks, *arguments in [
            (1, "many.xyz"),
            (2, "many.xyz", "in.xyz", "--normalize"),
            (3, "many.xyz", "--normalize"),
            (4, "in.xyz", "--limit=2"),
            (2, "in.xyz", "--nodal"),
            (18, "many.xyz"),
        ]:
            self.call("gram", *arguments, "-o", "alone.npy")
            self.on_ranks(ranks, "gram", *arguments, "-o", "K.npy")
            (shape, found), (expected_shape, expected) = load_npy("K.npy"), load_npy("alone.npy")
            self.assertEqual(shape, expected_shape)
            self.assert_close(found, expected)
            self.assertEqual(list_files(), ["K.npy", "alone.npy", "in.xyz", "many.xyz"])

    def test_anomaly(self):
        chance = random.Random(2)
        shape = (3, 20, 27, 3)
        values = [chance.random() ** (1 + index % 3) for index in range(math.prod(shape))]
        values[-500] = 40
        save_npy("field.npy", shape, values)
        for ranks, *arguments in [
            (1, "--block=7x5"),
            (2, "--block=7x5"),
            (3, "--block=4x2", "--variables=first"),
            (4, "--block=7x5"),
            (4, "--block=30x14"),
        ]:
            alone = self.json("anomaly", "field.npy", *arguments, "-o", "alone.npy")
            result = self.on_ranks(ranks, "anomaly", "field.npy", *arguments, "-o", "A.npy")
            self.assertEqual(result["blocks"], alone["blocks"])
            self.assertEqual(load_npy("A.npy")[0], load_npy("alone.npy")[0])
            for found, expected in zip(load_npy("A.npy")[1], load_npy("alone.npy")[1]):
                self.assertAlmostEqual(found, expected, delta=1e-7)
        values[-1] = math.nan
        save_npy("field.npy", shape, values)
        arguments = ["anomaly", "field.npy", "--block=7x5", "-o", "B.csv"]
        self.assert_all_end("rank 2: cell (19, 26), variable 2", "-n", 3, PROGRAM, *arguments)
        self.assertFalse(Path("B.csv").exists())

    def test_a_failure_on_one_rank_ends_all(self):
        good = ["-n", 1, PROGRAM, "gram", "in.xyz", "-o", "K.npy"]
        self.assert_all_end("rank 1: ", *good, ":", *good[:4], "absent.xyz", *good[5:])
        self.assert_all_end("rank 1: its graphs", *good, ":", *good, "--limit=2")
        self.assert_all_end("rank 1: too little memory", *good, ":", *good, "--memory=1")
        self.assert_all_end("rank 0: cannot write", *good[:-1], "absent/K.npy", ":", *good)
        self.assert_all_end("gravane-mpi: unknown option", "-n", 2, *good[2:], "--fast")
        self.assertFalse(Path("K.npy").exists())

    def test_copies_of_a_field_that_differ(self):
        rank = ["-n", 1, PROGRAM, "anomaly", "--block=4", "-o", "A.csv"]
        for name, shape in [("a.npy", (2, 16, 2)), ("b.npy", (1, 16, 2)), ("c.npy", (2, 8, 2))]:
            save_npy(name, shape, [index**2 % 7 for index in range(math.prod(shape))])
        self.assert_all_end("rank 1: its number of steps", *rank, "a.npy", ":", *rank, "b.npy")
        self.assert_all_end("rank 1: its field", *rank, "a.npy", ":", *rank, "c.npy")
        self.assertFalse(Path("A.csv").exists())


if __name__ == "__main__":
    unittest.main()
