#!/usr/bin/env python3
"""gravane pagerank and gravane densest."""

import csv
import itertools
import unittest
from pathlib import Path
from xml.etree import ElementTree

from command import Case, load_npy

SVG = "{http://www.w3.org/2000/svg}"


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


class PageRank(Case):
    def setUp(self):
        super().setUp()
        Path("g.csv").write_text("source,target,weight\nb b,007,1\nb b,c,1\nb b,c,2\n")

    def scores(self, *arguments, graph="g.csv"):
        self.call("pagerank", graph, "--damping", "0.5", "-o", "R.csv", *arguments)
        header, *rows = read_csv("R.csv")
        self.assertEqual((header, [row[0] for row in rows]), (["id", "score"], ["b b", "007", "c"]))
        return [float(row[1]) for row in rows]

    def test_closed_forms(self):
        self.assert_close(self.scores(), [8 / 28, 9 / 28, 11 / 28])
        self.assert_close(self.scores("--unweighted"), [6 / 21, 7 / 21, 8 / 21])
        self.assert_close(self.scores("--undirected"), [4 / 9, 2 / 9, 3 / 9])
        for found, right in zip(self.scores("--method", "walks"), [8 / 28, 9 / 28, 11 / 28]):
            self.assertAlmostEqual(found, right, delta=2e-3)

    def test_a_binary_graph_and_npy_give_the_same(self):
        self.call("convert", "g.csv", "-o", "g.gvn")
        self.assertEqual(self.scores("--undirected", graph="g.gvn"), self.scores("--undirected"))
        self.call("pagerank", "g.csv", "--damping", "0.5", "-o", "R.npy")
        self.assertEqual(load_npy("R.npy"), ((3, 1), self.scores()))

    def test_summary_and_json(self):
        result = self.json("pagerank", "g.csv", "--top", "2")
        self.assertEqual([each["id"] for each in result["top"]], ["c", "007"])
        self.assertLess(result["error_bound"], 1e-6)
        self.assertRegex(
            self.call("pagerank", "g.csv").stdout, r"top +0\.4\d+  c\n +0\.3\d+  007\n"
        )

    def test_personalizations_as_people_write_them(self):
        texts = [
            "b b,1\nc,1\n",
            "\ufeffSeeds\r\nid,weight\r\n# why\r\nc,0.5\r\n\r\nb b,1\r\n007,0\r\nc,.5",
            'node;share\n"b b";2,5\nc;2,5\n',
            "b b\t1e-3\nc\t1e-3\n",
            ",0\nb b,1\nc,1\n",
            ",weight,note,id\n0,1,,b b\n1,1,x,c\n",
            "id\nb b\nc\n",
            "b b,1\nc,1 # why\n#007,1\n",
            ",id\n0,b b\n1,c\n",
            "0,1\nb b,1\nc,1\n",
            ",0\n0,b b\n1,c\n",
            "page,0\nb b,1\nc,1\n",
            '"page" "score"\n"1" "b b" 2\n"2" "c" 2\n',
            ",page,score\n0,b b,3\n1,c,3\n",
            '"id","weight"\n"1","b b",2\n"2","c",2\n',
        ]
        for text in texts:
            Path("p.csv").write_bytes(text.encode())
            self.assert_close(self.scores("--personalize", "p.csv"), [8 / 20, 1 / 20, 11 / 20])

    def test_a_personalization_takes_no_other_column_or_line_for_its_ids(self):
        Path("n.csv").write_text('source,target\n1,2\n2,3\n3,id\nid,"#tea"\n0,1\n')

        def top(text):
            Path("p.csv").write_text(text)
            return self.json("pagerank", "n.csv", "--personalize", "p.csv")["top"]

        right = top("1,1\n3,1\n")
        for text in [
            "id,weight\n1,2\n3,2\n",
            "count,id\n2,1\n2,3\n",
            "weight,page\n2,1\n2,3\n",
            ",id\n0,1\n1,3\n",
            "seeds\n1\n3\n",
            "1,\t2\n3,\t2\n",
        ]:
            self.assertEqual(top(text), right, text)
        self.assertEqual(top('id\nid\n"#tea"\n'), top('"#tea",1\nid,1\n'))
        self.assertEqual(top("#tea,1\n#milk,1\nid,1\n"), top('"#tea",1\nid,1\n'))
        self.assertEqual(top("0,1\n3,.5\n"), top("3,1\n0,2\n"))
        for text, words in {
            "0,1\n1,0.5\n3,0.5\n": "line 1: '0,1' may be a row, or the header that pandas writes",
            "0,1\n" + "3,2\n1,5\n" * 4: "line 1: '0,1' may be a row, or the header",
            "0,1\n1,2.0\n": "line 1: '0,1' may be a row, or the header",
            ",0\n0,3\n1,2\n": "may hold ids or their weights: head it 'id' or 'weight'",
            "id\n1\n": "line 1: 'id' may be an id or a header",
            "99,nan\n1,1\n": "line 1: the graph has no vertex '99'",
            "98,1\n99,3\n": "line 1: the graph has no vertex '98'",
        }.items():
            Path("p.csv").write_text(text)
            self.assert_fails(1, words, "pagerank", "n.csv", "--personalize", "p.csv")

    def test_bad_personalizations(self):
        faults = {
            "c,1\n7,1\n": "line 2: the graph has no vertex '7'",
            "c,1\n#N/A,1\n": "line 2: the graph has no vertex '#N/A'",
            "c,0\n": "sums to zero",
            "id,weight\n": "no rows of id,weight",
            "": "no rows of id,weight",
            "c,2\n007,-1\n": "line 2: the weight -1 is negative",
            "c,nan\n007,1\n": "line 1: the weight of 'c', 'nan', is no finite number",
            "c,1\n007,\n": "line 2: the weight of '007', '', is no finite number",
            "c,1e308\nc,1e308\n": "too large",
        }
        for text, words in faults.items():
            Path("p.csv").write_text(text)
            self.assert_fails(1, words, "pagerank", "g.csv", "--personalize", "p.csv")
        arguments = ("pagerank", "g.csv", "--personalize", "p.csv", "-o", "p.csv")
        self.assert_fails(2, "would replace", *arguments)

    def test_other_faults(self):
        self.assert_fails(2, "--damping", "pagerank", "g.csv", "--damping", "1")
        self.assert_fails(2, "--damping", "pagerank", "g.csv", "--damping", "-0.1")
        self.assert_fails(2, "--method walks", "pagerank", "g.csv", "--coupons", "3")
        self.assert_fails(1, "did not converge", "pagerank", "g.csv", "--iterations", "1")
        Path("n.txt").write_text("1 2 3\n2 1 -3\n")
        self.assert_fails(1, "line 2: the weight -3 is negative", "pagerank", "n.txt", "--weighted")


class Densest(Case):
    def setUp(self):
        super().setUp()
        self.clique = ["<script>", "a&b", "007", "é"]
        pairs = [*itertools.permutations(self.clique, 2), ("007", "x"), ("x", "y"), ("y", "y")]
        Path("g.txt").write_text("".join(f"{a} {b}\n" for a, b in pairs), encoding="utf-8")

    def test_json_csv_and_plot(self):
        result = self.json("densest", "g.txt", "-k", "5", "-o", "S.csv", "--plot", "S.svg")
        self.assertEqual(result["nodes"], [*self.clique, "x"])
        self.assertEqual((result["density"], result["upper_bound"]), (2.8, 2.8))
        self.assertEqual([row[1] for row in read_csv("S.csv")], ["degree", "3", "3", "4", "3", "1"])
        plot = ElementTree.parse("S.svg")
        titles = [each.text.split(":")[0] for each in plot.iter(f"{SVG}title")]
        self.assertEqual(titles, result["nodes"])
        self.assertEqual(sum(path.get("d").count("L") for path in plot.iter(f"{SVG}path")), 7)

    def test_one_vertex_and_no_edges(self):
        Path("e.mtx").write_text("%%MatrixMarket matrix coordinate pattern general\n3 3 0\n")
        for k in "1", "3":
            result = self.json("densest", "e.mtx", "-k", k, "--plot", "S.svg")
            self.assertEqual((result["density"], result["upper_bound"]), (0, 0))
            self.assertNotIn("nan", Path("S.svg").read_text())

    def test_faults(self):
        self.assert_fails(1, "g.txt has only 6 vertices", "densest", "g.txt", "-k", "7")
        self.assert_fails(2, "-k", "densest", "g.txt")
        self.assert_fails(2, "0", "densest", "g.txt", "-k", "0")
        self.assert_fails(2, ".svg", "densest", "g.txt", "-k", "2", "--plot", "S.png")


if __name__ == "__main__":
    unittest.main(verbosity=2)
