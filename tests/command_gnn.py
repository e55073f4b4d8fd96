#!/usr/bin/env python3
"""gravane gnn, and the files that it reads. $GRAVANE_CLASSIFY is the C example."""

import json
import os
import random
import subprocess
import unittest
from pathlib import Path

from command import Case, read_csv, save_npy

EXAMPLE = Path(os.environ.get("GRAVANE_CLASSIFY", "build/examples/classify")).resolve()
STORED = Path(__file__).resolve().parent / "gnn" / "stored"
NODES = range(30)
CLASSES = ["007", 'a "b", c', "β 2"]
QUOTED = ["007", '"a ""b"", c"', "β 2"]
PARTS = ["train", "train", "val", "test", "none"]
ROWS = [[node % 3 - 0.5, node % 2, node % 7 / 4] for node in NODES]
PAIRS = [(node, (node + 3) % 30) for node in NODES if node % 27]
PLAIN = {"edges": "e.txt", "features": "x.csv", "labels": "y.txt", "split": "s.txt"}


def write(name, lines, header=None):
    text = "".join(f"{line}\n" for line in ([header] if header else []) + list(lines))
    Path(name).write_text(text, encoding="utf-8")
    return name


def cells(*values, separator=","):
    return separator.join(map(str, values))


def flags(files):
    return [word for name, path in files.items() for word in (f"--{name}", path)]


class Nodes(Case):
    def setUp(self):
        super().setUp()
        write("e.txt", [f"{a} {b}" for pair in PAIRS for a, b in (pair, pair[::-1])])
        write("x.csv", [cells(*row) for row in ROWS])
        write("y.txt", [QUOTED[node % 3] for node in NODES])
        write("s.txt", [PARTS[node % 5] for node in NODES])

    def train(self, *more, **files):
        return ["gnn", "train", *flags(PLAIN | files), "--epochs=20", "-o", "M", *more]

    def predictions(self, *more, **files):
        self.call(*self.train(*more, **files))
        self.call("gnn", "predict", "M", *flags(PLAIN | files), *more, "-o", "P.csv")
        return read_csv("P.csv")

    def test_train_and_predict(self):
        result = self.json(*self.train("--epochs=50"))
        self.assertEqual((result["classes"], result["test_count"]), (CLASSES, 6))
        self.assertEqual(result["test_accuracy"], 1)
        found = self.json("gnn", "predict", "M", *flags(PLAIN), "--all", "-o", "P.csv")
        self.assertEqual(found["test_accuracy"], 1)
        header, *rows = read_csv("P.csv")
        self.assertEqual(header, ["id", "class", "probability", *CLASSES])
        self.assertEqual([row[:2] for row in rows], [[str(n), CLASSES[n % 3]] for n in NODES])
        self.assertEqual(rows[1][2], rows[1][4])
        self.assert_close([sum(map(float, rows[1][3:]))], [1])

    def test_other_forms_give_the_same_result(self):
        expected = self.predictions()
        save_npy("x.npy", (30, 3), [value for row in ROWS for value in row])
        entries = [f"{n + 1} {c + 1} {ROWS[n][c]}" for c in (2, 0, 1) for n in NODES]
        banner = "%%MatrixMarket matrix {} real general\n30 3 {}"
        twice_saved = [cells(n, n, *ROWS[n]) for n in NODES]
        shuffled = random.Random(0).sample(NODES, 30)
        table = write(
            "all.csv",
            [cells(n, QUOTED[n % 3], *ROWS[n], PARTS[n % 5]) for n in NODES],
            ",label,a,b,c,split",
        )
        for files in [
            {"features": "x.npy"},
            {"features": write("x.mtx", entries, banner.format("coordinate", 90))},
            {"features": write("a.mtx", sum(zip(*ROWS), ()), banner.format("array", ""))},
            {"features": write("n.txt", [cells(n, *ROWS[n], separator=" ") for n in NODES])},
            {"labels": write("y.tsv", [f"{n}\t{CLASSES[n % 3]}" for n in shuffled], "T\nk\tv")},
            {"labels": write("y.csv", [QUOTED[n % 3] for n in NODES], "topic")},
            {"split": write("s.csv", [f"{n} {PARTS[n % 5].upper()}" for n in NODES if n % 5 < 4])},
            {"features": write("2.csv", twice_saved, ",Unnamed: 0,a,b,c")},
            {"labels": write("p.csv", [QUOTED[n % 3] for n in NODES], "0")},
            {"labels": write("q.csv", [cells(n, QUOTED[n % 3]) for n in shuffled], "0,1")},
            {"split": write("r.txt", [f'"{n + 1}" "{PARTS[n % 5]}"' for n in NODES], '"x"')},
            {"edges": write("f.txt", [f"{a:e} {b:e}" for p in PAIRS for a, b in (p, p[::-1])])},
            {"features": table, "labels": table, "split": table},
        ]:
            self.assertEqual(self.predictions(**files), expected, files)
        once = write("once.txt", [f"{b},{a}" for a, b in PAIRS[::-1]])
        self.assertEqual(self.predictions("--undirected", edges=once), expected)
        self.assertNotEqual(self.predictions("--directed", edges=once), expected)

    def test_ids_are_names(self):
        expected = self.predictions()
        for name in ("{:03}".format, "β-{}".format, "#{}".format, lambda node: str(node + 1)):
            files = {
                "edges": write("e.csv", [cells(name(a), name(b)) for a, b in PAIRS], "from,to"),
                "features": write("n.csv", [cells(name(n), *ROWS[n]) for n in NODES], "p,a,b,c"),
                "labels": write("l.csv", [cells(name(n), QUOTED[n % 3]) for n in NODES[::-1]]),
            }
            header, *rows = self.predictions("--undirected", **files)
            self.assertEqual(rows, [[name(n), *expected[n + 1][1:]] for n in NODES])
        write("n.csv", [cells(*ROWS[n][::-1], 9, name(n)) for n in NODES], "c,b,a,other,id")
        predict = ["gnn", "predict", "M", *flags(files), "--undirected", "-o", "P.csv"]
        self.call(*predict)
        self.assertEqual(read_csv("P.csv"), [header, *rows])
        write("n.csv", [cells(name(n), *ROWS[n]) for n in NODES], "id,a,b,d")
        self.assert_fails(1, "needs the feature 'c'", *predict)

    def test_the_row_names_of_r_are_no_ids_for_edges_from_0(self):
        edges = write("z.txt", ["0 1", "1 0", "2 3", "3 2"])
        named = write("r.csv", [cells(n + 1, *ROWS[n]) for n in NODES], '"",a,b,c')
        self.assertEqual(
            self.predictions(edges=edges, features=named), self.predictions(edges=edges)
        )

    def test_missing_labels_are_no_class(self):
        texts = ["", "?", "nan", "NaN", "<NA>", "#N/A", *["a", "NA"] * 12]
        labels = write("l.csv", [cells(n, texts[n]) for n in NODES], "id,label")
        self.assertEqual(self.json(*self.train(labels=labels))["classes"], ["NA", "a"])

    def test_whole_classes_with_and_without_a_point(self):
        self.call(*self.train("--epochs=50", labels=write("f", [f"{n % 3}.0" for n in NODES])))
        files = flags(PLAIN | {"labels": write("i", [f"{n % 3}" for n in NODES])})
        self.assertEqual(
            self.json("gnn", "predict", "M", *files, "-o", "P.csv")["test_accuracy"], 1
        )

    def test_labels_that_are_no_class(self):
        self.call(*self.train("--epochs=50"))
        for names, accuracy, unknown in (("xyz", None, 30), ([*CLASSES[:2], "z"], 2 / 3, 10)):
            files = {"labels": write("l", [names[n % 3] for n in NODES])}
            files |= {"edges": PLAIN["edges"], "features": PLAIN["features"]}
            done = self.call("gnn", "predict", "M", *flags(files), "-o", "P.csv", "--json")
            self.assertIn(f"{unknown} of 30 labels", done.stderr)
            found = json.loads(done.stdout)
            self.assertEqual(found["unknown_labels"], unknown)
            self.assertAlmostEqual(found["accuracy"], accuracy)

    def test_bad_files(self):
        rows = [cells(n, *ROWS[n]) for n in NODES]
        matrix = "%%MatrixMarket matrix coordinate real general"
        for words, kind, lines in [
            ("from '0' to '1' and none back: give --undirected", "edges", ["0 1"]),
            ("the node '30', but x.csv has no id column", "edges", ["0 30", "30 0"]),
            ("the node '4', and bad has no row", "features", rows[:4] + rows[5:]),
            ("bad, line 31: the id '4' occurs twice", "features", [*rows, rows[4]]),
            ("line 3: '3' is not a column from 1 to 2", "features", [matrix, "30 2 1", "1 3 1"]),
            ("truncated", "features", [matrix, "30 2 2", "1 1 1"]),
            ("the header claims", "features", [matrix, "2000000000 2 1", "1 1 1"]),
            ("29 rows for 30 nodes", "labels", ["label", *"ab" * 14, "a"]),
            ("line 3: the id '77' has no features", "labels", ["1,a", "2,b", "77,a"]),
            ("line 2: a quote is opened", "labels", ["kind", '"a', "b", *"ab" * 14]),
            ("line 1: the id 'O' has no features", "labels", ["O,a", "1,b", "2,a"]),
            ("at least 2 classes", "labels", "a?" * 15),
            ("line 2: 'trian' is not train", "split", ["0,train", "1,trian"]),
            ("nothing labelled to train on", "split", ["test"] * 30),
        ]:
            self.assert_fails(1, words, *self.train(**{kind: write("bad", lines)}))
        self.assert_fails(2, "would replace the input", *self.train(labels=write("M", ["a"])))
        self.call("convert", "e.txt", "-o", "e.gvn")
        self.assert_fails(2, "would replace the input", *self.train("-o", "e.gvn", edges="e.gvn"))
        self.assert_fails(2, "only GAT has heads", *self.train("--heads=2"))
        self.assert_fails(2, "either --edges and --features, or --graphs", "gnn", "train")


class Graphs(Case):
    def write_set(self, name, kinds):
        """Each graph is a pair of nodes of one kind."""
        Path(name).mkdir()
        pairs = [(2 * graph + 1, 2 * graph + 2) for graph in range(len(kinds))]
        write(f"{name}/S_A.txt", [cells(*ends) for pair in pairs for ends in (pair, pair[::-1])])
        write(f"{name}/S_graph_indicator.txt", [b // 2 for _, b in pairs for _ in "ab"])
        write(f"{name}/S_node_labels.txt", [kind for kind in kinds for _ in "ab"])

    def test_a_set_with_other_node_labels(self):
        self.write_set("old", [3, 5, 8] * 10)
        self.assert_fails(1, "no graph labels", "gnn", "train", "--graphs", "old")
        write("old/S_graph_labels.txt", [1, -1, 10] * 10)
        result = self.json("gnn", "train", "--graphs=old", "--model=gin", "-o", "M")
        self.assertEqual((result["test_accuracy"], result["classes"]), (1, ["-1", "1", "10"]))
        self.write_set("new", [8, 5, 2])
        self.call("gnn", "predict", "M", "--graphs=new", "-o", "P.csv")
        self.assertEqual([row[:2] for row in read_csv("P.csv")[1:3]], [["1", "10"], ["2", "-1"]])


class FromPyG(Case):
    """examples/train_in_pyg.py made the stored files. Every later version must open that model."""

    inputs = (STORED / "edges.txt", STORED / "features.csv")

    def test_the_example_gives_the_answers_of_pyg(self):
        done = subprocess.run(
            [EXAMPLE, STORED / "model.safetensors", *self.inputs], capture_output=True, check=True
        )
        found, expected = done.stdout.split(), (STORED / "answers.txt").read_bytes().split()
        self.assertEqual(found[::2], expected[::2])
        self.assert_close([*map(float, found[1::2])], [*map(float, expected[1::2])])

    def test_damaged_models(self):
        whole = (STORED / "model.safetensors").read_bytes()
        edges, features = self.inputs
        predict = ["gnn", "predict", "M", "--edges", edges, "--features", features, "-o", "P.csv"]
        for words, damaged in [
            ("M: the file is cut short", whole[:-4]),
            ("not finite", whole[:-4] + b"\xff" * 4),
            ("never guessed", whole.replace(b"architecture", b"Architecture")),
            ("has version 2", whole.replace(b'version":"1"', b'version":"2"')),
            ("'gcn.bias', which is missing", whole.replace(b"gcn.bias", b"gcn.beta")),
            ("does not fit", whole.replace(b'heads\\": 2', b'heads\\": 3')),
        ]:
            Path("M").write_bytes(damaged)
            self.assert_fails(1, words, *predict, "--directed")


if __name__ == "__main__":
    unittest.main(verbosity=2)
