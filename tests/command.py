#!/usr/bin/env python3
"""The gravane command as its users meet it. $GRAVANE_COMMAND is the program."""

import array
import ast
import csv
import gzip
import json
import os
import pty
import resource
import select
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

COMMAND = Path(os.environ["GRAVANE_COMMAND"]).resolve()
COMMANDS = [
    "gram",
    "gp fit",
    "gp predict",
    "gp select",
    "gp outliers",
    "kpca",
    "embed",
    "linkpred",
    "moments",
    "anomaly",
    "convert",
    "devices",
    "check",
    "bench",
    "demo",
]
MOLECULES = """3
water "β"
O 0 0 0
H 0.96 0 0
H -0.24 0.93 0
2
name=CO
C 0 0 0
O 1.13 0 0
1

Ar 0 0 0
"""
UNLABELLED = ["--node", "constant(1)", "--edge=constant(1)", "--stop", "0.5"]


def list_files():
    return sorted(path.name for path in Path().iterdir())


def load_npy(path):
    data = Path(path).read_bytes()
    end = 10 + int.from_bytes(data[8:10], "little")
    header = ast.literal_eval(data[10:end].decode())
    values = array.array({"f8": "d", "f4": "f"}[header["descr"][1:]], data[end:])
    return header["shape"], list(values)


def save_npy(path, shape, values):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}".ljust(117) + "\n"
    Path(path).write_bytes(
        b"\x93NUMPY\1\0\x76\0" + header.encode() + array.array("f", values).tobytes()
    )


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        Path("in.xyz").write_text(MOLECULES, encoding="utf-8")

    def call(self, *arguments, status=0, **options):
        done = subprocess.run(
            [COMMAND, *arguments], capture_output=True, encoding="utf-8", check=False, **options
        )
        self.assertEqual(done.returncode, status, f"{arguments}: {done.stderr}")
        return done

    def json(self, *arguments):
        result = json.loads(self.call(*arguments, "--json").stdout)
        self.assertLessEqual({"read", "compute", "write"}, set(result["seconds"]))
        self.assertTrue(result["device"])
        return result

    def assert_fails(self, status, words, *arguments, **options):
        done = self.call(*arguments, status=status, **options)
        self.assertEqual(done.stdout, "")
        self.assertEqual(done.stderr.count("\n"), 1, done.stderr)
        self.assertIn(words, done.stderr)

    def assert_close(self, found, expected):
        self.assertEqual(len(found), len(expected))
        for one, other in zip(found, expected):
            self.assertAlmostEqual(one, other, delta=1e-5 * abs(other))


class Conventions(Case):
    def test_help_and_version(self):
        self.assertRegex(self.call("--version").stdout, r"^gravane \d+\.\d+\.\d+\n$")
        overview = self.call("help").stdout
        self.assertEqual(self.call(status=2).stderr, overview)
        for name in COMMANDS:
            self.assertIn(f"\n  {name} ", overview)
            text = self.call(*name.split(), "--help").stdout
            self.assertIn(f"Example:\n  gravane {name}", text)
            self.assertEqual(self.call("help", *name.split()).stdout, text)

    def test_wrong_calls(self):
        self.assert_fails(2, "unknown command 'grm'", "grm")
        self.assert_fails(2, "the input is missing", "gram", "-o", "K.npy")
        self.assert_fails(2, "-o FILE is missing", "gram", "in.xyz")
        self.assert_fails(2, "no case has", "check", "--filter", "nothing")
        for words, *more in [
            ("unknown option '--norm'", "--norm"),
            ("--stop needs a value", "--stop"),
            ("--node needs a value", "--node", "--json"),
            ("takes a number", "--stop", "nan"),
            ("stop", "--stop", "1.5"),
            ("takes 0|1", "--lmin", "2"),
            ("takes gaussian|tent", "--adjacency", "bonds"),
            ("whole number", "--limit", "0"),
            ("whole number", "--threads", "-1"),
            ("whole number", "--seed", "-1"),
            ("such as 64M", "--memory", "64X"),
            ("takes no value", "--normalize=no"),
            ("unexpected argument 'c'", "b", "c"),
            ("one set", "in.xyz", "--diagonal"),
            ("end it in .npy", "-o", "K.txt"),
            ("column 16", "--node", "delta(element, )"),
            ("abacus", "--device", "abacus"),
        ]:
            self.assert_fails(2, words, "gram", "in.xyz", "-o", "K.npy", *more)
        self.assertEqual(list_files(), ["in.xyz"])

    def test_failures_leave_the_older_output(self):
        Path("K.npy").write_text("older")
        Path("cut.xyz.gz").write_bytes(gzip.compress(MOLECULES.encode())[:-9])
        Path("short.xyz").write_text("3\n\nC 0 0 0\n")
        for words, *more in [
            ("absent.xyz: No such file", "absent.xyz"),
            ("truncated", "cut.xyz.gz", "--limit", "1"),
            ("short.xyz, line 3", "in.xyz", "short.xyz", "--json"),
            ("cuda:63", "in.xyz", "--device", "cuda:63"),
            ("memory", "in.xyz", "--memory", "16"),
            ("cannot write no/K.npy", "absent.xyz", "-o", "no/K.npy"),
        ]:
            self.assert_fails(1, words, "gram", "-o", "K.npy", *more)

        aside = tempfile.TemporaryDirectory()  # For coverage counts, which the limit cuts short.
        self.addCleanup(aside.cleanup)

        def fill_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150))
            os.environ["GCOV_PREFIX"] = aside.name

        arguments = ["gram", "in.xyz", "-oK.npy", "--device", "cpu"]
        self.assert_fails(1, "cannot write K.npy", *arguments, preexec_fn=fill_disk)
        self.assertEqual(Path("K.npy").read_text(), "older")
        self.assertEqual(len(list_files()), 4)


class Gram(Case):
    def test_closed_form_in_each_format(self):
        arguments = ["gram", "in.xyz", "--limit", "2", *UNLABELLED]
        expected = [count / 0.75 for count in (9, 6, 6, 4)]
        done = self.call(*arguments, "-o", "K.npy", "--quiet", "--memory", "0.5GiB")
        self.assertEqual(done.stdout + done.stderr, "")
        shape, values = load_npy("K.npy")
        self.assertEqual(shape, (2, 2))
        self.assert_close(values, expected)
        self.call(*arguments, "-o", "K.csv")
        rows = [line.split(",") for line in Path("K.csv").read_text().splitlines()]
        self.assertEqual([[float(cell) for cell in row] for row in rows], [values[:2], values[2:]])
        self.call(*arguments, "-o", "K.npy", "--diagonal", "--float32", "--lmin", "1")
        self.assertEqual(Path("K.npy").stat().st_size, 128 + 2 * 4)
        self.assert_close(load_npy("K.npy")[1], [9 / 0.75 - 9, 4 / 0.75 - 4])

    def test_gradient_is_by_the_numbers_themselves(self):
        arguments = ["gram", "in.xyz", "--limit", "2", *UNLABELLED, "-o", "K.npy"]
        # K = n n' v / (1 - v e (1 - q)^2), at v = e = 1 and q = 1/2.
        slopes = [-16 / 9, 16 / 9, 4 / 9]
        expected = [count * slope for count in (9, 6, 6, 4) for slope in slopes]
        listed = self.json(*arguments, "--gradient", "G.npy")["gradient"]["hyperparameters"]
        names = ["stop", "node.constant.c", "edge.constant.c"]
        self.assertEqual([entry["name"] for entry in listed], names)
        shape, values = load_npy("G.npy")
        self.assertEqual(shape, (2, 2, 3))
        self.assert_close(values, expected)
        self.call(*arguments, "--gradient", "G.csv")
        rows = [line.split(",") for line in Path("G.csv").read_text().splitlines()]
        self.assertEqual([[float(cell) for cell in row] for row in rows], [values[:6], values[6:]])
        self.call(*arguments, "--gradient", "G.npy", "--diagonal", "--float32")
        self.assert_close(load_npy("G.npy")[1], expected[:3] + expected[9:])
        self.assert_fails(2, "the same file", *arguments, "--gradient", "./K.npy")
        self.assert_fails(2, "leave out --nodal", *arguments, "--gradient", "G.npy", "--nodal")

    def test_nodal_values_come_with_their_offsets(self):
        arguments = ["gram", "in.xyz", "--limit", "2", *UNLABELLED, "-o", "K.npy", "--nodal"]
        result = self.json(*arguments)
        self.assertEqual((result["shape"], result["node_offsets"]), ([5, 5], [0, 3, 5]))
        self.assert_close(load_npy("K.npy")[1], [1 / 0.75] * 25)
        self.assertEqual(self.json(*arguments, "--diagonal")["shape"], [5])

    def test_summary_names_device_and_kernel(self):
        done = self.call("gram", "in.xyz", "-o", "K.npy", "--device", "cpu", "--threads", "1")
        self.assertEqual(done.stderr, "")
        self.assertIn("cpu, 1 thread", done.stdout)
        self.assertIn("--node 'delta(element, 0.3)'", done.stdout)

    def test_two_sets_in_json(self):
        Path("one.xyz").write_text("2\n\nO 0 0 5\nC 0 1.13 5\n")
        result = self.json("gram", "in.xyz", "one.xyz", "-o", "K.npy", "--normalize")
        self.assertEqual((result["shape"], result["pairs"]), ([3, 1], 3))
        self.assertEqual((result["ids"], result["column_ids"]), (['water "β"', "2", "3"], ["1"]))
        self.assertEqual(result["kernel"]["stop"], 0.2)
        water, monoxide, _ = load_npy("K.npy")[1]
        self.assert_close([monoxide], [1])
        self.assertLess(water, 0.9)

    def test_adjacency_is_for_atoms(self):
        results = []
        for rule in ["gaussian", "tent"]:
            self.call("gram", "in.xyz", "-o", "K.npy", "--adjacency", rule)
            results.append(load_npy("K.npy")[1][0])
        self.assertGreater(abs(results[0] / results[1] - 1), 1e-3)
        Path("S_A.txt").write_text("1, 2\n")
        Path("S_graph_indicator.txt").write_text("1\n1\n")
        self.assertIn("delta(degree", self.json("gram", ".", "-o", "K.npy")["kernel"]["node"])
        self.assert_fails(2, "is for atoms", "gram", ".", "-o", "K.npy", "--adjacency", "tent")


class Interrupts(Case):
    def start(self, *arguments, **options):
        process = subprocess.Popen(
            [COMMAND, "gram", "many.xyz", "--device", "cpu", "--threads", "1", *arguments],
            stdout=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def assert_ends_tidily(self, process, number, output):
        process.send_signal(number)
        self.assertEqual(process.wait(60), -number)
        self.assertEqual(Path(output).read_text(), "older")
        kept = {f"{output}.gravane-blocks", f"{output}.gravane-partial"}
        self.assertEqual(set(list_files()) - kept, {output, "in.xyz", "many.xyz"})

    def test_progress_on_a_terminal_and_ctrl_c(self):
        atoms = "".join(f"C {index % 4} {index // 4 * 1.1} 0\n" for index in range(24))
        Path("many.xyz").write_text(f"24\n\n{atoms}" * 3000)
        Path("K.npy").write_text("older")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        process = self.start("-o", "K.npy", stderr=theirs)
        os.close(theirs)
        shown = b""
        while b" left" not in shown:
            self.assertTrue(select.select([ours], [], [], 120)[0])
            shown += os.read(ours, 4096)
        self.assertRegex(shown, rb"\[[#.]+\] +\d+%")
        self.assert_ends_tidily(process, signal.SIGINT, "K.npy")

    def test_sigterm_while_writing(self):
        Path("many.xyz").write_text("".join(f"2\n\nC 0 0 0\nO {n}e-3 0 0\n" for n in range(900)))
        Path("K.csv.gz").write_text("older")
        process = self.start("-o", "K.csv.gz")
        while not self.is_writing():
            self.assertIsNone(process.poll())
            time.sleep(0.001)
        self.assert_ends_tidily(process, signal.SIGTERM, "K.csv.gz")

    def is_writing(self):
        try:
            return any(path.stat().st_size > 1 for path in Path().glob(".gravane-*"))
        except FileNotFoundError:
            return False


class OtherCommands(Case):
    def test_devices(self):
        result = self.json("devices")
        self.assertEqual(result["devices"][0]["name"], "cpu")
        present = {device["name"].split(":")[0] for device in result["devices"]}
        missing = {entry["backend"] for entry in result["missing"] if entry["reason"]}
        self.assertEqual(present ^ missing, {"cpu", "cuda", "opencl"})

    def test_check(self):
        result = self.json("check", "--device", "cpu,cpu:baseline", "--small", "--filter", "lmin")
        self.assertEqual((result["passed"], result["failed"]), (2, 0))
        self.assertEqual([row["device"] for row in result["results"]], ["cpu", "cpu:baseline"])
        done = self.call("check", "--device=cpu", "--filter=lmin", "--memory=16", status=1)
        self.assertIn("0 passed, 1 failed", done.stdout)
        self.assertIn("memory", done.stderr)

    def test_demo(self):
        demos = {demo["system"]: demo for demo in self.json("demo", "--device", "cpu")["results"]}
        self.assertGreater(demos["embedding"]["auc"], 0.98)
        self.assertLess(demos["learning"]["test"]["mae"], 4)
        demo = demos["graph_kernel"]
        self.assertEqual([check["passed"] for check in demo["checks"]], [True, True])
        benzene = demo["similarities"]["benzene"]
        self.assertEqual(sorted(benzene)[-2:], [benzene[5], benzene[4]])


class Embedding(Case):
    def setUp(self):
        super().setUp()
        # Twelve cliques of eight, each without the edge between its first two members.
        pairs = [(a, b) for a in range(8) for b in range(max(a + 1, 2), 8)]
        lines = [f"c{clique}.{a} c{clique}.{b}\n" for clique in range(12) for a, b in pairs]
        Path("g.txt").write_text("".join(lines) + "-7 -7\n")
        self.ids = list(dict.fromkeys(Path("g.txt").read_text().split()))

    def test_each_format_has_the_same_rows(self):
        for name in ("e.txt", "e.npy", "e.csv"):
            result = self.json("embed", "g.txt", "--dim", "3", "--preset", "fast", "-o", name)
            self.assertEqual((result["vertices"], result["levels"], result["parts"]), (97, 1, 1))
        shape, values = load_npy("e.npy")
        self.assertEqual(shape, (97, 3))
        self.assertEqual(Path("e.ids.txt").read_text().split(), self.ids)
        for name, separator, header in (("e.txt", " ", "97 3"), ("e.csv", ",", "id,x0,x1,x2")):
            first, *lines = Path(name).read_text().splitlines()
            rows = [line.split(separator) for line in lines]
            self.assertEqual((first, [row[0] for row in rows]), (header, self.ids))
            for text, value in zip((text for row in rows for text in row[1:]), values):
                self.assertAlmostEqual(float(text), value, delta=1e-6)

    def test_options_reach_the_training(self):
        given = {"epochs": 8, "rate": 0.01, "smoothing": 0.5, "walk": 0.1, "negatives": 5}
        words = [f"--{name}={value}" for name, value in given.items()]
        result = self.json("embed", "g.txt", "-o", "e.txt", "--memory=20K", *words)
        self.assertEqual({name: result[name] for name in given}, given)
        self.assertEqual(result["samples"], 8 * 96)  # One vertex is isolated.
        self.assertGreater(result["parts"], 3)

    def test_auc(self):
        result = self.json("linkpred", "g.txt", "--holdout", "0.1")
        self.assertGreater(result["auc"], 0.97)
        self.assertEqual(result["train_edges"] + result["test_edges"], 12 * 27)

    def test_new_links(self):
        self.assertEqual(self.json("linkpred", "g.txt", "--top", "2", "-o", "l.csv")["links"], 192)
        header, *lines = Path("l.csv").read_text().splitlines()
        self.assertEqual(header, "source,target,rank,score")
        best = {row[0]: row[1] for row in (line.split(",") for line in lines) if row[2] == "1"}
        self.assertEqual([best[f"c{n}.0"] for n in range(12)], [f"c{n}.1" for n in range(12)])

    def test_bipartite_links_cross_the_sides(self):
        Path("r.csv").write_text("user,item\n1,1\n1,2\n2,1\n")
        self.call("linkpred", "r.csv", "--bipartite", "-o", "l.csv")
        rows = [line.split(",")[:2] for line in Path("l.csv").read_text().splitlines()[1:]]
        self.assertEqual(rows, [["item:2", "user:2"], ["user:2", "item:2"]])

    def test_failures(self):
        Path("spaces.csv").write_text("source,target\nNew York,Oslo\n")
        self.assert_fails(1, "New York", "embed", "spaces.csv", "-o", "e.txt")
        self.assert_fails(2, "rate", "embed", "g.txt", "-o", "e.txt", "--rate", "2")
        self.assert_fails(2, "-o FILE", "linkpred", "g.txt", "--top", "2")
        self.assert_fails(1, "too small", "linkpred", "spaces.csv")


class Convert(Case):
    def test_summary_and_json(self):
        Path("g.csv").write_text("user,item,time\n1,2,99\n2,1,98\n1,1,97\n")
        summary = self.call("convert", "g.csv", "-o", "g.gvn").stdout
        self.assertIn("2 vertices, 3 directed edges\n", summary)
        self.assertIn("column 3 was left unused", summary)
        for source, flags, expected in [
            ("g.gvn", [], [2, 3, True, False]),
            ("g.gvn", ["--simple"], [2, 1, False, False]),
            ("g.csv", ["--bipartite", "--weighted"], [4, 3, True, True]),
            ("g.csv", ["--columns", "time,item"], [5, 3, True, False]),
        ]:
            result = self.json("convert", source, "-o", "h.gvn", *flags)
            found = [result[key] for key in ["vertices", "edges", "directed", "weighted"]]
            self.assertEqual(found, expected)

    def test_a_pipe_and_a_file_onto_itself(self):
        self.call("convert", "/dev/stdin", "-o", "g.gvn", input="a b\nb c\n")
        before = Path("g.gvn").read_bytes()
        self.call("convert", "g.gvn", "-o", "g.gvn")
        self.assertEqual(Path("g.gvn").read_bytes(), before)

    def test_no_result_replaces_its_input(self):
        rows = "1,2\n2,3\n"
        for command, source, output in [
            ("embed", "g.txt", "./g.txt"),
            ("embed", "g.ids.txt", "g.npy"),
            ("linkpred", "g.csv", "g.csv"),
            ("moments", "g.csv", "g.csv"),
        ]:
            Path(source).write_text(rows)
            self.assert_fails(2, "would replace the input", command, source, "-o", output)
            self.assertEqual(Path(source).read_text(), rows)

    def test_failures(self):
        Path("g.txt").write_text("a b\nc d\n")
        convert = ["convert", "g.txt", "-o", "g.gvn"]
        self.assert_fails(1, "g.txt, line 1: cannot tell", *convert)
        self.assert_fails(2, "end it in .gvn", "convert", "g.txt", "-o", "g.csv")
        self.assert_fails(2, "give either", *convert, "--header", "--no-header")
        self.assertEqual(list_files(), ["g.txt", "in.xyz"])
        self.assertEqual(self.json(*convert, "--header")["edges"], 1)
        self.assertEqual(self.json(*convert, "--no-header")["edges"], 2)


if __name__ == "__main__":
    unittest.main(verbosity=2)
