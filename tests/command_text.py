#!/usr/bin/env python3
"""Users' names stay text in every command's outputs, and Gravane reads those back."""

import csv
import json
import os
import random
import unittest
from pathlib import Path
from xml.etree import ElementTree

from command import Case, read_csv

FORMULAS = ["=1+1", "+1+1", '@SUM("a",1)']
# A vertex's id cannot have a line break.
IDS = [*FORMULAS, "<script>&]]>", 'a "b", c;d', "\x1b[2J\x07\x9b", "é β 𝄞\uffff", "#tea", "%s\\n"]
NAMES = [*IDS, "two\n# lines"]


def write(path, *rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def guarded(names):
    return sorted("'" * (name in FORMULAS) + name for name in names)


def column(path, name):
    header, *rows = read_csv(path)
    return [row[header.index(name)] for row in rows]


class Names(Case):
    def assert_calm(self, text):
        self.assertNotRegex(text, "[\0-\x09\x0b-\x1f\x7f-\x9f]|\n# lines")

    def both(self, *arguments):
        """Checks what a person sees, and gives the JSON."""
        for form in ([], ["--json"]):
            done = self.call(*arguments, "--device=cpu", *form)
            self.assert_calm(done.stdout + done.stderr)
        return json.loads(done.stdout)

    def assert_drawn(self, path, *names):
        root = ElementTree.parse(path).getroot()
        self.assertFalse([each for each in root.iter() if each.tag.endswith("script")])
        for name in names:
            self.assertIn(name, "".join(root.itertext()))

    def test_vertices(self):
        pairs = [
            (one, IDS[(at + step) % len(IDS)]) for at, one in enumerate(IDS) for step in (1, 2)
        ]
        write("g.csv", ["source", "target"], *pairs)
        self.both("convert", "g.csv", "-o", "g.gvn")
        top = self.both("pagerank", "g.gvn", "-o", "R.csv")["top"]
        self.assertCountEqual([each["id"] for each in top], IDS)
        found = self.both("densest", "g.csv", "-k", "9", "-o", "D.csv", "--plot", "D.svg")
        self.assertCountEqual(found["nodes"], IDS)
        self.assert_drawn("D.svg", *IDS[:5], "é β 𝄞")
        self.both("embed", "g.csv", "--dim=4", "--epochs=2", "-o", "E.csv")
        self.both("embed", "g.csv", "--dim=4", "--epochs=2", "-o", "E.npy")
        self.assertCountEqual(Path("E.ids.txt").read_text("utf-8").split("\n")[:-1], IDS)
        for path in ("R.csv", "D.csv", "E.csv"):
            self.assertEqual(sorted(column(path, "id")), guarded(IDS))
        for path in ("R.csv", "D.csv"):
            again = self.json("pagerank", "g.csv", "--personalize", path)["top"]
            self.assert_close([each["score"] for each in again], [1 / 9] * 9)
        self.both("linkpred", "g.csv", "--dim=4", "--epochs=2", "--top=1", "-o", "L.csv")
        self.assertCountEqual([each["id"] for each in self.json("pagerank", "L.csv")["top"]], IDS)

        classes = [NAMES[0], NAMES[5], NAMES[-1]]
        write("y.csv", ["id", "label"], *zip(IDS, classes * 3))
        files = ["--edges=g.csv", "--undirected", "--features=E.csv"]
        trained = self.both("gnn", "train", *files, "--labels=y.csv", "--epochs=2", "-o", "M")
        self.assertCountEqual(trained["classes"], classes)
        self.both("gnn", "predict", "M", *files, "--all", "-o", "P.csv")
        self.assertEqual(sorted(read_csv("P.csv")[0][3:]), guarded(classes))
        self.assertEqual(sorted(column("P.csv", "id")), guarded(IDS))
        scored = self.json("gnn", "predict", "M", *files, "--labels=P.csv", "-o", "Q.csv")
        self.assertEqual(scored["accuracy"], 1)

    def test_molecules(self):
        rows = [("C" * (at + 1), name, at % 3) for at, name in enumerate(NAMES)]
        write("m.csv", ["smiles", "name", NAMES[3]], *rows)
        target = f"--target={NAMES[3]}"
        self.assertEqual(self.both("gram", "m.csv", "-o", "K.npy")["ids"], NAMES)
        self.both("kpca", "m.csv", target, "-o", "Z.csv", "--plot", "Z.svg")
        self.assert_drawn("Z.svg", *NAMES[:5], NAMES[-1])
        self.both("gp", "fit", "m.csv", target, "-o", "M")
        self.both("gp", "predict", "M", "m.csv", "-o", "P.csv", "--atoms", "A.csv")
        self.both("gp", "outliers", "M", "-o", "O.csv")
        self.both("gp", "select", "m.csv", "-n", "10", "-o", "S.csv")
        for path in ("Z.csv", "P.csv", "A.csv", "O.csv", "S.csv"):
            self.assertEqual(sorted(set(column(path, "id"))), guarded(NAMES))
            self.assertEqual(
                self.json("gram", "m.csv", "--only", path, "-o", "K.npy")["ids"], NAMES
            )
        scored = self.json("gp", "predict", "M", "m.csv", "--target=P.csv:mean", "-o", "Q.csv")
        self.assertLess(scored["test"]["rmse"], 1e-5)

        write("bad.csv", ["smiles", "name"], ["O", NAMES[-1]], ["(", NAMES[5]], ["(", "é" * 600])
        skipped = self.both("gp", "predict", "M", "bad.csv", "--skip-invalid", "-o", "Q.csv")
        self.assertIn(NAMES[5], skipped["skipped"][0])
        self.assert_fails(1, r"(\x1b[2J\x07\x9b)", "gram", "bad.csv", "-o", "K.npy")

    def test_variables(self):
        draw = random.Random(1).random
        rows = [[draw() for _ in NAMES] for _ in range(60)]
        for row, variable in enumerate((3, 5, 9)):
            rows[row][variable] = 50
        write("t.csv", NAMES, *rows)
        found = self.both("moments", "t.csv", "-o", "M.npy", "--principal", "V.csv")
        self.assertEqual(found["variables"], NAMES)
        self.assertEqual(sorted(read_csv("V.csv")[0][1:]), guarded(NAMES))
        self.assertEqual(self.json("moments", "V.csv", "-o", "M.npy")["variables"][1:], NAMES)
        found = self.both(
            "anomaly", "t.csv", "--block=10", "--threshold=.1", "-o", "A.csv", "--plot=A.svg"
        )
        self.assertCountEqual(found["anomalies"][0]["variables"], [NAMES[3], NAMES[5], NAMES[9]])
        self.assertLessEqual(set(column("A.csv", "variable_1")), set(guarded(NAMES)))
        self.assert_drawn("A.svg", NAMES[3], NAMES[9])

    def test_a_file_name_that_is_not_utf_8(self):
        path = os.fsdecode(b"caf\xe9\x1b.xyz")
        try:
            Path("in.xyz").rename(path)
        except OSError:
            self.skipTest("this file system takes only UTF-8")
        found = self.both("kpca", path, "--id=file", "-o", f"{path}.npy", "--plot=Z.svg")
        self.assertEqual(found["output"], "caf\ufffd\x1b.xyz.npy")
        self.assert_drawn("Z.svg", "caf\ufffd")


if __name__ == "__main__":
    unittest.main(verbosity=2)
