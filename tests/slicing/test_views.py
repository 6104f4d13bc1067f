from graphtools import Descriptor, GraphBuilder, check_graph, slice_graph


def test_a_consumer_of_a_view_is_given_the_tensor_in_its_own_shape():
    builder = GraphBuilder("g").set_input_output(["x"], ["y"], {"x": Descriptor(dtype="float32", shape=(2, 3, 4))})
    graph = builder.reshape("x", lambda _: [24], "flat").add_operation("Relu", ["flat"], ["y"]).build()
    remaining = slice_graph(graph, "x").remaining
    assert remaining.node("Data_0").outputs[0].shape == (2, 3, 4)
    assert "descriptor-mismatch" not in {finding.rule for finding in check_graph(remaining)}
