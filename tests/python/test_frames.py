"""pandas' frames and series go by their names, and their gaps are gaps."""

import gravane
import numpy as np
import pytest
from numpy.testing import assert_allclose

pd = pytest.importorskip("pandas")


def test_a_frame_of_edges_is_read_as_its_file_is(tmp_path):
    frame = pd.DataFrame({"weight": [1, 2.5, 3], "target": list("bca"), "source": list("aac")})
    frame.to_csv(tmp_path / "edges.csv")
    graph = gravane.read_graph(tmp_path / "edges.csv", columns=frame.columns[::-1])
    assert gravane.Graph(frame).ids == graph.ids == list("abc")
    assert_allclose(gravane.pagerank(frame), gravane.pagerank(graph))
    square = gravane.Graph(pd.DataFrame([(7, 8), (9, 7)]))
    assert (square.ids, square.rows().neighbours.tolist()) == ([7, 8, 9], [1, 0])
    with pytest.raises(ValueError, match="lacks its source"):
        gravane.Graph(pd.DataFrame([("a", None)]))
    with pytest.raises(ValueError, match='needs the columns "source"'):
        gravane.Graph(pd.DataFrame([(1, 2, 3)]))


def test_a_series_personalizes_by_its_index():
    for ids in (list("abc"), [2, 0, 1]):
        graph = gravane.Graph([[0, 1], [1, 2]], ids=ids)
        weights = dict(zip(sorted(ids)[::-1], [5, 1, 0], strict=True))
        expected = gravane.pagerank(graph, personalization=weights)
        for series in (pd.Series(weights), pd.Series(weights).sort_index()):
            assert_allclose(gravane.pagerank(graph, personalization=series), expected)
    named = gravane.Graph([[0, 1], [1, 2]], ids=list("abc"))
    assert gravane.pagerank(named, personalization=pd.Series([0, 0, 1]))[2] == pytest.approx(1)


def test_a_faulty_frame_names_its_fault():
    with pytest.raises(TypeError, match=r"columns \['day'\]"):
        gravane.moments(pd.DataFrame({"day": ["Monday"], "a": [1]}))
    with pytest.raises(ValueError, match="sample 1, variable 0 is NaN"):
        gravane.moments(pd.DataFrame({"a": pd.array([1, None], "Int64"), "b": [1.0, 2]}))
    with pytest.raises(TypeError, match="one of its columns"):
        gravane.Graphs(pd.DataFrame({"C": ["CO"]}))
    assert gravane.Graphs(pd.Series(["CO", "N"])).num_nodes == 3


def test_a_classifier_finds_features_by_their_columns(rng):
    x, edges = pd.DataFrame(rng.normal(size=(12, 3)), columns=list("abc")), [[0, 1], [1, 0]]
    y = pd.Series(["no", "yes", None] * 4, dtype="string")
    model = gravane.GNNClassifier(epochs=2).fit(gravane.GNNData(x, edges, y))
    assert model.classes_.tolist() == ["no", "yes"]
    found = [model.predict_proba(gravane.GNNData(each, edges)) for each in (x, x[list("cba")])]
    assert_allclose(*found, rtol=1e-6)
    gaps = pd.DataFrame({"y": [0, 1, np.nan] * 4})
    assert model.fit(gravane.GNNData(x, edges), gaps).classes_.tolist() == [0, 1]
    with pytest.raises(ValueError, match="-1 is unknown"):
        model.fit(gravane.GNNData(x, edges), [-1, 1] * 6)
