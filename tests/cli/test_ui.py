import socket


def test_a_missing_file_is_refused_before_serving(cli, tmp_path):
    outcome = cli("ui", tmp_path / "gone.onnx")
    assert outcome.code == 2
    assert "gone.onnx: there is no such file" in outcome.err


def test_a_taken_port_is_refused(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("ui", "--port", taken.getsockname()[1])
    assert outcome.code == 2
    assert "Choose another with --port" in outcome.err
