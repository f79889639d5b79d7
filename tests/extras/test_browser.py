"""The course in JupyterLab, in headless Chromium with no network. Screenshots go to pytest's temporary folder."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from switchboard.course import kernels, notebook_files
from switchboard.course.cli import main

pytestmark = pytest.mark.extras
PATIENCE = 300_000  # milliseconds
HTML = "<img src=x onerror=alert(1)><b>no</b>"


@pytest.fixture
def jupyter(tmp_path):
    """A page, and the address of JupyterLab on a copy of the course."""
    from playwright.sync_api import sync_playwright

    main(["init", str(tmp_path)])
    # By default JupyterLab draws only the cells that are in view.
    tracker = (
        tmp_path / ".jupyter/lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    )
    tracker.parent.mkdir(parents=True)
    tracker.write_text('{"windowingMode": "none"}')
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    own = {f"JUPYTER_{name}_DIR": str(tmp_path / ".jupyter") for name in ("CONFIG", "DATA", "RUNTIME")}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--IdentityProvider.token=test",
    ]
    server = subprocess.Popen(
        [sys.executable, "-m", "switchboard", "lab", *options],
        cwd=tmp_path,
        env=kernels.newcomer_environment(tmp_path / ".home") | own,
    )
    try:
        while server.poll() is None and not list((tmp_path / ".jupyter").glob("jpserver-*.json")):
            time.sleep(0.2)
        with sync_playwright() as playwright:
            offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
            page = browser.new_page(viewport={"width": 1200, "height": 1400})
            page.set_default_timeout(PATIENCE)
            yield page, f"http://127.0.0.1:{port}"
            page.screenshot(path=tmp_path / "last.png")
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(10)
        server.kill()
        server.wait()


def run_all(jupyter, tmp_path, name):
    """Run a lesson without its saved outputs, so that whatever shows was drawn just now."""
    page, address = jupyter
    path = tmp_path / "notebooks" / f"{name}.ipynb"
    lesson = notebook_files.without_outputs(notebook_files.read(path))
    notebook_files.write(lesson, path)
    page.goto(f"{address}/lab/tree/notebooks/{name}.ipynb?token=test")
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    page.get_by_text(f"[{len(notebook_files.code_cells(lesson))}]:").first.wait_for(state="attached")
    return page


def test_the_course_opens_at_lesson_0(jupyter):
    page, address = jupyter
    page.goto(f"{address}/?token=test")
    page.get_by_role("heading", name="0. Start here").wait_for()
    assert "00_setup" in page.url


@pytest.mark.parametrize("name", ["02_search_agent", "03_tracing"])
def test_graphs_and_charts_render(jupyter, tmp_path, name):
    page = run_all(jupyter, tmp_path, name)
    pictures = page.locator(".jp-OutputArea-output img").all()
    assert len(pictures) >= 2
    for number, picture in enumerate(pictures):
        picture.evaluate("image => image.closest('.jp-Cell').scrollIntoView()")
        assert picture.evaluate("image => image.naturalWidth") > 50
        page.screenshot(path=tmp_path / f"{name}-{number}.png")


def test_the_approval_widget_shows_html_as_text(jupyter, tmp_path):
    page = run_all(jupyter, tmp_path, "09_approvals")
    page.get_by_placeholder("needed to reject").fill(HTML)
    page.screenshot(path=tmp_path / "waiting.png")
    page.get_by_role("button", name="Reject").click()
    page.get_by_text(f"Nothing ran. {HTML}").wait_for()
    page.screenshot(path=tmp_path / "rejected.png")
    assert page.locator("img[src=x]").count() == 0
