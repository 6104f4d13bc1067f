"""The ways to start the app: `streamlit run app.py`, and the command of an installed wheel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil

from tests.browser.driver import Canvas, serving

CHECKOUT = Path(__file__).resolve().parents[2]


def listening_addresses(process):
    return {each.laddr.ip for each in psutil.Process(process.pid).net_connections() if each.status == "LISTEN"}


def test_streamlit_runs_app_py_on_loopback(page, tmp_path):
    command = (sys.executable, "-m", "streamlit", "run", CHECKOUT / "app.py", "--server.headless=true", "--server.port")
    with serving(command, cwd=tmp_path) as (url, process):
        page.goto(url)
        assert Canvas(page).wait("block1/conv1")["isCut"]
        assert listening_addresses(process) == {"127.0.0.1"}


def test_an_installed_wheel_serves_the_page_with_its_samples(page, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        CHECKOUT, source, ignore=shutil.ignore_patterns(".venv*", ".git", ".*_cache", "build", "*.egg-info")
    )
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    shutil.rmtree(source)
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    samples = [
        sys.executable,
        "-c",
        "from graphtools.formats.opening.samples import SAMPLE_FOLDER; print(SAMPLE_FOLDER)",
    ]
    assert Path(subprocess.check_output(samples, text=True, **outside).strip()).is_relative_to(site)

    with serving((site / "bin" / "graphtools", "ui", "--no-browser", "--port"), **outside) as (url, process):
        page.goto(url)
        assert Canvas(page, "remaining").wait("Data_0")["mark"] == "inserted"
        assert listening_addresses(process) == {"127.0.0.1"}
        assert page.get_by_text("Deploy").count() == 0


def test_both_ways_have_the_same_settings():
    settings = Path(".streamlit", "config.toml")
    assert (CHECKOUT / settings).read_text() == (CHECKOUT / "graphtools" / "ui" / "launch" / settings).read_text()
